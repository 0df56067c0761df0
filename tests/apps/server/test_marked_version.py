"""Marking on a server, where students hand in again and markers share a browser."""

import pytest
from marking_support import alias_of, state_in
from server_support import FITTED, RIGHT, until

MARKED = 'title = "Doubling"\npackages = []\n[[manual]]\nname = "style"\npoints = 2\n'
pytestmark = pytest.mark.slow


def test_a_new_attempt_is_shown_against_the_one_that_was_marked(serve):
    server = serve(files={"exercises/hw/exercise.toml": MARKED})
    server.hand_in("ann", FITTED)
    address = f"/results/first/mark/hw/style/answer/{alias_of('ann')}"
    until(lambda: server.ask("marker", address).ok)
    state = state_in(server.ask("marker", address).text)
    edit = {name: state[name] for name in ("members", "seen", "digest")}
    edit |= {"points": 1, "marker": "marker"}
    assert "now signed in" in server.ask("boss", f"{address}/mark", "POST", json=edit).text
    assert server.ask("marker", f"{address}/mark", "POST", json=edit).ok
    server.hand_in("ann", RIGHT)
    until(lambda: "if x &lt; 10 else 0</del>" in server.ask("marker", address).text)
