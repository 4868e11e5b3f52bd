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
    "open a stack": '#stage [aria-label^="part Xor" i]',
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
            waits, work = _answer_times(tab)
            for what, times, target in (("wait", waits, 1), ("main thread's work", work, None)):
                slowest = max(times, key=times.get)
                label = f"{style}: the longest {what} of {len(times)} kinds of click, {slowest}"
                yield within(label, times[slowest], "allowed", MOST_SECONDS, target)
            tab.close()


def _answer_times(tab: Page) -> tuple[dict[str, float], ...]:
    """For each kind of click, the median time on the wall, and on the processor."""
    session = tab.context.new_cdp_session(tab)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def worked() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    tab.evaluate(WATCH)
    waits, work = ({name: [] for name in CLICKS} for _ in range(2))
    for _ in range(ROUNDS):
        for name, selector in CLICKS.items():
            tab.hover(selector)
            before = worked()
            tab.mouse.down()
            tab.mouse.up()
            waits[name].append(tab.evaluate("answer"))
            work[name].append(worked() - before)
    return tuple({name: median(each) for name, each in times.items()} for times in (waits, work))
