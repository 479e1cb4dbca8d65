"""How soon each screen of the panel is drawn, on a large store. It needs Chromium."""

import os
import shutil
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.measure import header, row, timed
from benchmarks.stores import daemon_with
from support.panel import Panel

MEMORIES = 100_000
REPEATS = 3
TABS = ("options", "instructions", "projects", "agents", "sync", "data")
SCREENS = (
    "home",
    "board",
    "knowledge",
    "timeline",
    "review",
    "activity",
    *(f"settings?tab={tab}" for tab in TABS),
)
# From following a link until no part waits for the daemon.
DRAWN = """async (route) => {
  const start = performance.now();
  location.hash = `#/${route}`;
  await new Promise((resolve) => addEventListener("hashchange", resolve, { once: true }));
  do await new Promise(requestAnimationFrame);
  while (document.querySelector("main .live[aria-busy=true]"));
  return performance.now() - start;
}"""


def main():
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    with (
        daemon_with(MEMORIES) as daemon,
        Panel(daemon.home.root / "panel.log") as panel,
        sync_playwright() as playwright,
    ):
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        page = playwright.chromium.launch(executable_path=chromium, args=offline).new_page()
        page.goto(f"{panel.url}#/new")
        page.wait_for_selector("main[data-view]")
        memory = daemon.client.call("recall", scope="all", limit=1)["hits"][0]["id"]
        routes = [*SCREENS, f"memory/{memory}"]
        rounds = [[page.evaluate(DRAWN, route) for route in routes] for _ in range(REPEATS)]
        header("Screen or call", "Median")
        for route, times in zip(routes, zip(*rounds, strict=True), strict=True):
            row(route.partition("/")[0], f"{median(times):.0f} ms")
        for days in (30, 365):
            seconds = median(
                timed(daemon.client.call, "forget.forecast", days=days)[0] for _ in range(REPEATS)
            )
            row(f"`forget.forecast`, {days} days", f"{seconds * 1000:.0f} ms")
