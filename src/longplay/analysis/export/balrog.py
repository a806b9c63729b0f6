"""One row as BALROG's result tree."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from longplay.analysis.export.balrog_episode import Json, write_episode
from longplay.analysis.export.tables import runs_in
from longplay.analysis.output import folder_name, json_file
from longplay.analysis.owned_folder import OwnedFolder
from longplay.analysis.rows import Entry, runs_by
from longplay.analysis.scores import game_score, overall_score
from longplay.core.errors import InputError
from longplay.core.protocols import CLASSIC
from longplay.records.imported.balrog import METADATA, SUMMARY
from longplay.records.imported.balrog_files import SUITE
from longplay.records.json_files import DamagedError
from longplay.records.results import Run

README = "README.md"

_FOLDERS = {game.name: folder for folder, game in SUITE.items()}
_MOST_TASK_PARTS = 4


def write_result_tree(
    entry: Entry,
    folder: Path,
    *,
    sections: Json | None = None,
    papers: Mapping[str, str] | None = None,
    pictures: Callable[[Run], Iterable[bytes]] = lambda run: (),
) -> list[str]:
    """Writes the row's finished episodes and their summaries. Returns what was wrong with records.

    `folder` may hold other files, and an earlier tree of ours, which is brought up to date. If a
    file that is not ours is in the way, it raises InputError and writes nothing. `sections`
    replaces `agent` and `client`. `papers` are texts by file name, which yield to the user's own.
    `pictures` gives an episode's PNGs, one for each step.
    """
    runs = [run for run in runs_in(entry) if run.stats is not None]
    stems, by_game = list(_stems(runs)), runs_by(lambda run: _game_folder(run.config.game), runs)
    summaries = {game: f"{game}/{game}_summary.json" for game in by_game}
    files = [f"{stem}.{ending}" for stem in stems for ending in ("json", "csv")]
    files += [*summaries.values(), SUMMARY] if runs else []
    problems: list[str] = []
    stated: Json = {}
    with OwnedFolder(folder) as tree:
        if foreign := next(filter(tree.is_foreign, files), None):
            raise InputError(
                f"{folder / foreign} is not Longplay's, or has been edited, and would be "
                "overwritten. Remove it, or choose another folder."
            )
        tree.keep_only({*files, METADATA, README})
        for run, stem in zip(runs, stems, strict=True):
            try:
                content = write_episode(run, table := tree.new_draft(), sections, problems)
            except DamagedError as error:
                raise InputError(f"{error}.") from None
            if table.exists():
                tree.put_file(f"{stem}.csv", table)
            tree.write(f"{stem}.json", json_file(content))
            for step, png in enumerate(pictures(run)):
                tree.write(f"{_pictures_folder(run, stem)}/step_{step:04d}.png", png)
            stated = stated or {key: content[key] for key in ("client", "agent") if key in content}
        for game, file in summaries.items():
            tree.write(file, json_file(_game_summary(by_game[game])))
        if runs:
            tree.write(SUMMARY, json_file(_summary(by_game) | stated))
        for name, text in (papers or {}).items():
            if not tree.is_foreign(name):
                tree.write(name, text.encode(errors="replace"))
    return problems


def _game_folder(game: str) -> str:
    return _FOLDERS.get(game) or folder_name(game)


def _task_folder(run: Run) -> str:
    return "/".join(map(folder_name, run.config.task.split("/", _MOST_TASK_PARTS - 1)))


def _pictures_folder(run: Run, stem: str) -> str:
    return f"{_game_folder(run.config.game)}/{_task_folder(run)}/episode_{stem.rpartition('_')[2]}"


def _stems(runs: Sequence[Run]) -> Iterator[str]:
    """BALROG pastes a task's name in twice, slashes and all."""
    uses: Counter[str] = Counter()
    for run in runs:
        task = _task_folder(run)
        start = f"{_game_folder(run.config.game)}/{task}/{task}"
        yield f"{start}_run_{uses[start.lower()]:02d}"
        uses[start.lower()] += 1


def _figures(runs: Sequence[Run]) -> Json:
    score, error = game_score(runs, CLASSIC)[0]
    return {"progression_percentage": score, "standard_error": error, "episodes_played": len(runs)}


def _tokens(runs: Sequence[Run], prefix: str = "") -> Json:
    """Left out if no episode knows them."""
    totals = {}
    for name in ("input_tokens", "output_tokens"):
        counts = [run.stats.total.get(name) for run in runs if run.stats]
        if known := [count for count in counts if count is not None]:
            totals[prefix + name] = round(sum(known))
    return totals


def _game_summary(runs: Sequence[Run]) -> Json:
    by_task = runs_by(lambda run: run.config.task, runs)
    return {
        **_figures(runs),
        "average_steps": sum(run.stats.steps for run in runs if run.stats) / len(runs),
        "tasks": {task: _figures(some) for task, some in by_task.items()},
        **_tokens(runs),
    }


def _summary(by_game: Mapping[str, Sequence[Run]]) -> Json:
    score, error = overall_score([game_score(runs, CLASSIC)[0] for runs in by_game.values()])
    return {
        "average_progress": score,
        "standard_error": error,
        "environments": {game: _figures(runs) for game, runs in by_game.items()},
        **_tokens([run for runs in by_game.values() for run in runs], "total_"),
    }
