import pytest
from playwright.sync_api import expect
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


@pytest.fixture
def tab(browser):
    contexts, errors = [], []

    def opened(address, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on(
            "console", lambda said: "Content Security" in said.text and errors.append(said.text)
        )
        page.goto(address)
        return page

    expect.set_options(timeout=30_000)
    yield opened
    for context in contexts:
        context.close()
    assert not errors
