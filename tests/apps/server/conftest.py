import pytest
from server_support import Served


@pytest.fixture
def serve(tmp_path):
    """Starts a server, with more lines for its assignment and more files for its course."""
    made = []

    def started(more="", files=None, *options):
        made.append(Served(tmp_path, more, files))
        return made[-1].start(*options)

    yield started
    for server in made:
        server.stop()


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    server = Served(tmp_path_factory.mktemp("served")).start()
    yield server
    server.stop()
