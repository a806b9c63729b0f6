from pathlib import Path
from typing import TYPE_CHECKING

from longplay.cli import exits
from longplay.cli.inputs import results_in, show_progress
from longplay.cli.site import publish
from longplay.core.errors import InputError
from longplay.core.figures import counted
from longplay.core.printable import printable

if TYPE_CHECKING:
    from longplay.analysis.trees.build import Built


def bench(
    *,
    models: bool = False,
    strategies: bool = False,
    runs: list[str] | None = None,
    out: str = "benchmarks",
    site: str | None = None,
    no_requests: bool = False,
    draw: bool = False,
    game: list[str] | None = None,
    webp: bool = False,
    avif: bool = False,
) -> int:
    """Write the benchmark trees, or bring them up to date: leaderboards down to each request.

    Args:
        models: Write the tree that compares models. Default: both trees.
        strategies: Write the tree that compares strategies.
        runs: Results to read, ours, BALROG's or BalatroLLM's; repeatable. Default: runs.
        out: The folder for the trees. Default: benchmarks.
        site: Also write the dashboard to this folder, as static files.
        no_requests: Leave the request folders out.
        draw: Draw missing screenshots, by replay.
        game: For --draw, a game that is not installed, as file.py:Name; repeatable.
        webp: Store screenshots as WebP.
        avif: Store screenshots as AVIF.
    """
    from longplay.analysis.trees.build import Wanted, build_trees
    from longplay.analysis.trees.places import MODELS, STRATEGIES, TREES
    from longplay.dashboard.static import check_site
    from longplay.runner.revival import Plugins

    if webp and avif:
        raise InputError("Choose one of --webp and --avif.")
    if no_requests and ((draw and site is None) or webp or avif):
        raise InputError("Screenshots are in the request folders. Leave out --no-requests.")
    if game and not draw:
        raise InputError("--game names a game to draw with. Add --draw, or leave it out.")
    wanted = Wanted(
        trees=TREES if models == strategies else [MODELS if models else STRATEGIES],
        requests=not no_requests,
        picture_format="webp" if webp else "avif" if avif else "png",
        draw_with=Plugins(game or ()) if draw else None,
    )
    folder, site_folder = Path(out).expanduser(), Path(site or ".").expanduser()
    if site is not None:
        check_site(site_folder, folder)
    # The site shows faulty replies and served models, which the trees do not need.
    stored = results_in(runs or (), scan_replies=site is not None)
    built = build_trees(stored, folder, wanted, show_progress)
    status = report_built(built, out)
    if site is None:
        return status
    return max(
        status, publish(stored, runs or (), site_folder, folder, wanted.draw_with, built.problems)
    )


def report_built(built: "Built", out: str) -> int:
    print(
        f"{printable(out)} has {counted(built.rows, 'row')} and {counted(built.runs, 'episode')}: "
        f"{built.written:,} written now. Stale files and folders removed: {built.removed:,}.",
        flush=True,
    )
    for problem in built.problems:
        exits.tell(f"{problem}.")
    return exits.UNFINISHED if built.problems else exits.DONE
