"""Single episodes: finding one, and setting it beside its forks or its rivals."""

from collections.abc import Sequence
from pathlib import Path

from longplay.analysis.labels import player_of
from longplay.analysis.markup import Notes, Table, as_text
from longplay.analysis.turns import refuse_links
from longplay.core import figures
from longplay.core.errors import InputError
from longplay.core.user_paths import from_here
from longplay.records.json_files import DamagedError
from longplay.records.playback import moves_of
from longplay.records.reader import read_results
from longplay.records.results import Run

_MOST_RIVALS = 10


def episode_in(place: Path) -> Run:
    """The one episode of ours in a folder. Its forks there do not count."""
    if not place.is_dir():
        raise InputError(f"{place} is not a folder. Name the folder of one episode.")
    stored = read_results([place], scan_replies=False)
    runs = stored.runs or stored.forks
    if not runs:
        why = f"{stored.problems[0]}." if stored.problems else "Name the folder of one."
        raise InputError(f"{place} holds no episode. {why}")
    if all(run.imported for run in runs):
        raise InputError(f"Another tool played {place}, and its episodes do not replay.")
    if len(runs) > 1:
        example = from_here(runs[0].folder)
        raise InputError(f"{place} holds {len(runs):,} episodes. Name one, such as {example}")
    try:
        refuse_links(runs[0])
    except DamagedError as error:
        raise InputError(f"{error}.") from None
    return runs[0]


def forks_beside(parent: Run, folders: Sequence[Path]) -> str:
    found = read_results(folders).forks
    found.sort(key=lambda run: (run.config.model, run.config.strategy, run.config.repeat))
    forks = {f"fork {number}": run for number, run in enumerate(found, 1)}
    places = [f"{name}: {from_here(run.folder)}" for name, run in forks.items()]
    more = "`longplay view` shows each beside its parent. For more tries, raise --repeats."
    return as_text([_table([("parent", parent), *forks.items()]), Notes([*places, more])])


def ending_among_rivals(folder: Path, runs: Path) -> str:
    """A finished episode's last observation, and the best on the same level by the same rules."""
    own = episode_in(folder)
    *_, last = moves_of(own)
    others = (run for run in read_results([runs], scan_replies=False).runs if run.name != own.name)
    rivals = [run for run in others if run.stats and _level(run) == _level(own)]
    shown = sorted([own, *sorted(rivals, key=_merit)[:_MOST_RIVALS]], key=_merit)
    table = _table([("you" if run is own else "", run) for run in shown])
    title = f"{own.config.game}, {own.config.task}, seed {own.config.seed}"
    text = last.observation.text if last.observation else ""
    return "\n" + as_text([Notes(text.split("\n")), table._replace(title=title)])


def _level(run: Run) -> tuple[object, ...]:
    config = run.config
    rules = run.origin, config.protocol, config.limits, config.game_settings.overrides
    return config.game, config.task, config.seed, rules


def _merit(run: Run) -> tuple[float, int]:
    assert run.stats is not None
    return -run.stats.progress, run.stats.steps if run.stats.won else 0


def _table(runs: Sequence[tuple[str, Run]]) -> Table:
    heading = ["", "Model", "Strategy", "Score", "Steps", "Ending", "Cost"]
    lines = [
        [name, player_of(run.config), run.config.strategy, *_result(run)] for name, run in runs
    ]
    return Table([heading, *lines], (3, 4, 6))


def _result(run: Run) -> list[str]:
    if (stats := run.stats) is None:
        return [figures.UNKNOWN, figures.UNKNOWN, "unfinished", figures.UNKNOWN]
    cost = stats.total.get("total_cost")
    at_least = ">" if cost is not None and stats.unknown.get("total_cost") else ""
    score = f"{100 * stats.progress:.1f}"
    return [score, str(stats.steps), stats.finish_reason, at_least + figures.dollars(cost)]
