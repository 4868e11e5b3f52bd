"""The Hack computer's interactive page: its size, and how soon it answers in headless Chromium."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

import circuitnet as cn
from benchmarks.measure import Row, best, program, within

MOST_BYTES, MOST_SECONDS = 3_000_000, 0.1
ROUNDS = 5

# Each round makes these clicks in turn, and ends where it began.
CLICKS = {
    "Clock": "#tick",
    "an input": "#input-0",
    "open the CPU": '#stage [aria-label^="part CPU"]',
    "trace a port": '#stage [aria-label^="output outM"]',
    "open the ALU": '#stage [aria-label^="part ALU"]',
    "open a stack": '#stage [aria-label^="part Xor"]',
    "next copy": "#next-copy",
    "Memory": "#show-memory",
    "Timing": "#show-timing",
    "back to the top": "#trail li:first-child button",
}

# The time from a click's arrival until the frame that shows its outcome has been handed over.
WATCH = """() => addEventListener("click", ({ timeStamp }) => {
    window.answer = new Promise((resolve) => requestAnimationFrame(() => {
        setTimeout(() => resolve((performance.now() - timeStamp) / 1000));
    }));
}, true)"""


def rows() -> Iterator[Row]:
    circuit = cn.example("hack/computer")
    with TemporaryDirectory() as name, sync_playwright() as playwright:
        path = Path(name, "computer.html")
        chromium = program("chromium", "chromium-browser", "google-chrome")
        browser = playwright.chromium.launch(executable_path=chromium)
        for style in ("neurons", "gates"):
            writing = best(lambda style=style: cn.draw(circuit, style=style).save(path), 2)
            yield within(f"{style}: writing the page", writing, "allowed", 5, 1)
            size = path.stat().st_size
            ours, allowed = f"{size / 1e6:.2f} MB", f"allowed {MOST_BYTES / 1e6:g} MB"
            yield Row(f"{style}: its size", ours, allowed, size / MOST_BYTES, at_most=1)

            tab = browser.new_page(viewport={"width": 1280, "height": 800}, offline=True)
            tab.goto(path.as_uri())
            tab.wait_for_selector("body[aria-busy=false]")
            times = _answer_times(tab)
            slowest = max(times, key=times.get)
            work = f"{style}: the slowest of {len(times)} kinds of click, {slowest}"
            yield within(work, times[slowest], "allowed", MOST_SECONDS, 1)
            yield within(f"{style}: Clock", times["Clock"], "allowed", MOST_SECONDS, 1)
            tab.close()


def _answer_times(tab: Page) -> dict[str, float]:
    """The median time for each kind of click."""
    tab.evaluate(WATCH)
    times: dict[str, list[float]] = {name: [] for name in CLICKS}
    for _ in range(ROUNDS):
        for name, selector in CLICKS.items():
            tab.click(selector)
            times[name].append(tab.evaluate("answer"))
    return {name: median(each) for name, each in times.items()}
