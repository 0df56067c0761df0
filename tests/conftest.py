import os
import shutil

import pytest
from hypothesis import settings

from grader.course import load_course
from grader.course.datasets import MissingData, datasets_of
from grader.files import BUILTIN

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

CHOSEN_BROWSER = os.environ.get("NUMGRADE_TEST_BROWSER")
# As in Playwright's Chromium: scroll bars take no room, going back loads the page again, and no
# icon is asked for.
FIREFOX_PREFERENCES = {
    "ui.useOverlayScrollbars": 1,
    "browser.sessionhistory.max_total_viewers": 0,
    "browser.chrome.site_icons": False,
}
BROWSERS = {
    "chromium": (("chromium", "chromium-browser"), {"args": ["--disable-background-networking"]}),
    # This channel drives a stock Firefox, over WebDriver BiDi.
    "firefox": (
        ("firefox", "firefox-esr"),
        {"channel": "moz-firefox", "firefox_user_prefs": FIREFOX_PREFERENCES},
    ),
}
NEEDS_MEDIA_EMULATION = {
    "test_a_perfect_report_has_pictures_and_prints_every_check_in_light_colours",
    "test_a_wide_table_loses_nothing[print-700]",
}


def pytest_collection_modifyitems(config, items):
    """Naming a browser runs only the tests that use one."""
    if CHOSEN_BROWSER:
        others = [item for item in items if "browser" not in item.fixturenames]
        config.hook.pytest_deselected(items=others)
        items[:] = [item for item in items if "browser" in item.fixturenames]
    for item in items:
        if CHOSEN_BROWSER == "firefox" and item.name in NEEDS_MEDIA_EMULATION:
            item.add_marker(pytest.mark.skip("Playwright cannot emulate media in a stock Firefox"))


@pytest.fixture(scope="session")
def browser():
    name = CHOSEN_BROWSER or "chromium"
    programs, options = BROWSERS[name]
    program = next(filter(None, map(shutil.which, programs)), None)
    if program is None:
        stop = pytest.fail if CHOSEN_BROWSER or os.environ.get("CI") else pytest.skip
        stop(f"no {name} on PATH, so pages are not tested in a browser")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = getattr(playwright, name).launch(executable_path=program, **options)
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def cifar():
    try:
        return datasets_of(load_course(BUILTIN))["data"].load(None)
    except MissingData as error:
        pytest.skip(str(error))
