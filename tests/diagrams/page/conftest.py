"""Opening pages in headless Chromium."""

import pytest
from playwright.sync_api import sync_playwright

import circuitnet as cn

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 760}


@pytest.fixture(scope="module")
def tab(program):
    """One tab serves all of a module's tests, since starting one costs more than most tests do."""
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        tab = browser.new_page(offline=True, has_touch=True)
        tab.set_default_timeout(10_000)
        tab.faults, tab.requests = [], []
        tab.on("console", lambda message: tab.faults.append(message.text))
        tab.on("pageerror", lambda error: tab.faults.append(error))
        tab.on("dialog", lambda dialog: (tab.faults.append(dialog.message), dialog.dismiss()))
        tab.on("request", lambda request: tab.requests.append(request.url))
        yield tab
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a circuit's page, which must load nothing and report nothing."""
    path, tab.faults, tab.requests = tmp_path / "page.html", [], []

    def show(circuit, inputs=None, motion="reduce", phone=False, **options):
        diagram = cn.draw(circuit, inputs, **options)
        diagram.save(path)
        tab.mouse.move(0, 0)
        tab.set_viewport_size(PHONE if phone else DESKTOP)
        tab.emulate_media(reduced_motion=motion)
        tab.goto(path.as_uri())
        tab.wait_for_selector("body[aria-busy=false]")
        tab.scene = diagram.scene
        return tab

    yield show
    assert tab.faults == []
    assert [url for url in tab.requests if not url.startswith((path.as_uri(), "data:"))] == []
