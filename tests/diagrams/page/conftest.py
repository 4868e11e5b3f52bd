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
def browser(program):
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser.new_context(offline=True, has_touch=True)
        browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a circuit's page, which must load nothing and report nothing."""
    tab, path, faults = browser.new_page(), tmp_path / "page.html", []
    tab.set_default_timeout(10_000)
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("pageerror", faults.append)
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda r: r.url.startswith((path.as_uri(), "data:")) or faults.append(r.url))

    def show(circuit, inputs=None, motion="reduce", phone=False, **options):
        diagram = cn.draw(circuit, inputs, **options)
        diagram.save(path)
        tab.set_viewport_size(PHONE if phone else DESKTOP)
        tab.emulate_media(reduced_motion=motion)
        tab.goto(path.as_uri())
        tab.wait_for_selector("body[aria-busy=false]")
        tab.scene = diagram.scene
        return tab

    yield show
    tab.close()
    assert faults == []
