"""How long the dashboard takes to show a long episode and a large leaderboard, in Chromium,
and what the marks add to writing a site.

python perf/dashboard.py
"""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import LONGPLAY, measure, show
from report import write_runs

import longplay

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.browser import chromium, episode_key, hosting

TIMES = 3
EPISODES = 25_000
WORDY = f"{Path(__file__).with_name('plugins') / 'wordy.py'}:Wordy"
# Resolves with the page's own clock, which starts with the navigation, once an element is there.
_WAIT = """([selector, text]) => new Promise(function look(resolve) {
    const isThere = document.querySelector(selector)?.textContent.includes(text);
    requestAnimationFrame(() => (isThere ? resolve(performance.now()) : look(resolve)));
})"""
_FETCHED = """performance.getEntriesByType("resource")
    .filter((each) => each.name.includes("/data/"))
    .reduce((n, each) => n + each.decodedBodySize, 0)"""


@contextlib.contextmanager
def viewing(runs: Path):
    command = [*LONGPLAY, "view", str(runs), "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(word for word in process.stdout.readline().split() if "//" in word)
        finally:
            process.terminate()


def open_episode(page, url: str) -> tuple[float, float, float]:
    page.goto(f"{url}#/episode/{episode_key(url, 'random')}", wait_until="commit")
    opened = page.evaluate(_WAIT, [".move h3", "Step 1"])
    page.keyboard.press("End")
    return opened, page.evaluate(_WAIT, [".move h3", "Step 10,000"]), page.evaluate(_FETCHED)


def open_leaderboard(page, url: str) -> float:
    page.goto(url, wait_until="commit")
    return page.evaluate(_WAIT, ["#leaderboard tbody", "2,500"])


def cost_of_marks(scratch: Path) -> None:
    runs, games = scratch / "judged", ["babaisai", "babyai", "balatro"]
    played = longplay.run(model="baseline/random", game=games, runs=str(runs), quiet=True)
    steps = sum(row.steps for row in played.rows)
    show("random play of three judged games", f"{len(played.folders)} episodes, {steps:,} steps")
    cases = {"--no-marks": ["--no-marks"], "judging": [], "from the cache": []}
    for number, (name, flags) in enumerate(cases.items()):
        places = "--runs", runs, "--out", f"{runs}-out{number}", "--site", f"{runs}-site{number}"
        used = measure(*LONGPLAY, "bench", "--no-requests", *places, *flags)
        show(f"bench --site, {name}", f"{used.wall_s:.1f} s")


def main(scratch: Path) -> None:
    os.environ["LONGPLAY_CACHE"] = str(scratch / "cache")
    cost_of_marks(scratch)
    usual = {"model": "baseline/random", "episodes": 1, "workers": 0, "quiet": True}
    longplay.run(game=WORDY, runs=str(long := scratch / "long"), **usual)
    (sample,) = longplay.run(task="env/goto_win", runs=str(scratch / "one"), **usual).folders
    write_runs(sample, many := scratch / "many", EPISODES)
    for folder in many.glob("v*/*/*/*/*"):
        (folder / "strategy.json").hardlink_to(sample / "strategy.json")
    for runs in (long, many):
        places = "--runs", runs, "--out", f"{runs}-out", "--site", f"{runs}-site"
        used = measure(*LONGPLAY, "bench", "--no-requests", *places)
        show(f"bench --site, {runs.name}", f"{used.wall_s:.0f} s, {used.peak_mb:.0f} MB")

    servers = {"view": viewing, "static": lambda runs: hosting(f"{runs}-site")}
    with chromium() as browser:

        def each_time(serve, runs, visit):
            """With a new server and an empty cache. Also gives the seconds to start it."""
            for _ in range(TIMES):
                started = time.monotonic()
                with serve(runs) as url, browser.new_context() as context:
                    yield time.monotonic() - started, visit(context.new_page(), url)

        for name, serve in servers.items():
            results = [result for _, result in each_time(serve, long, open_episode)]
            opened, ended, fetched = map(statistics.median, zip(*results, strict=True))
            show(f"{name}: 10,000 steps, to the first", f"{opened:.0f} ms")
            show(f"{name}: to the first and then the last", f"{ended:.0f} ms", "under 1,000 ms")
            show(f"{name}: data fetched for that", f"{fetched / 1e3:.0f} kB")
            results = list(each_time(serve, many, open_leaderboard))
            start, opened = map(statistics.median, zip(*results, strict=True))
            show(f"{name}: leaderboard of {EPISODES:,}", f"{opened:.0f} ms", "under 1,000 ms")
            show(f"{name}: starting the server before that", f"{start:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
