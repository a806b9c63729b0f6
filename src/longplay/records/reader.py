"""Finding and reading runs and saved plans. A bad file is reported, and stops nothing."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from longplay.core.errors import InputError
from longplay.records import paths
from longplay.records.config import Config
from longplay.records.json_files import DamagedError, read_json
from longplay.records.plans import Planned, SavedPlan
from longplay.records.run_folder import SET_ASIDE, Unfinished
from longplay.records.stats import Stats

_RUN_FILES = frozenset({paths.CONFIG, paths.STATS, paths.GAMESTATES, paths.RESPONSES})


@dataclass(frozen=True)
class Run:
    """One episode's folder. It is finished if it has `stats`."""

    folder: Path
    config: Config
    stats: Stats | None
    unfinished: Unfinished | None


@dataclass(frozen=True)
class Stored:
    runs: list[Run] = field(default_factory=list)
    # The setups of each saved plan, oldest plan first.
    plans: list[list[Planned]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # Records that no longer stand for their episodes.
    set_aside: list[Run] = field(default_factory=list)


def read_results(places: Iterable[Path]) -> Stored:
    """All at or below `places`, with the parts of saved plans whose runs belong there."""
    roots = []
    for place in places:
        if not place.is_dir():
            raise InputError(f"{place} is not a folder. Name one that `longplay run` wrote to.")
        roots.append(place.resolve())
    stored = Stored()
    plan_files = dict.fromkeys(_plan_files_above(roots))
    _read_folders(roots, stored, plan_files)
    for file in sorted(plan_files, key=lambda file: file.lstat().st_mtime):
        try:
            setups = read_json(file, SavedPlan).setups
        except DamagedError as error:
            stored.problems.append(str(error))
            continue
        folders = (paths.model_folder(file.parents[1], setup) for setup in setups)
        inside = (any(map(folder.is_relative_to, roots)) for folder in folders)
        stored.plans.append([setup for setup, keep in zip(setups, inside, strict=True) if keep])
    return stored


def read_planned(runs: Path, setups: list[Planned]) -> Stored:
    """The runs of one plan's episodes, and nothing else that the runs folder holds."""
    found = Stored()
    _read_folders(dict.fromkeys(paths.model_folder(runs, setup) for setup in setups), found, {})
    wanted = {episode for setup in setups for episode in setup.episode_ids()}
    own, set_aside = (
        [run for run in some if run.config.id in wanted] for some in (found.runs, found.set_aside)
    )
    return Stored(own, [setups], found.problems, set_aside)


def _plan_files_above(roots: list[Path]) -> Iterator[Path]:
    for root in roots:
        for parent in root.parents[: paths.RUN_DEPTH - 1]:
            yield from (parent / paths.PLANS).glob("plan-*.json")


def _read_folders(roots: Iterable[Path], stored: Stored, plan_files: dict[Path, None]) -> None:
    visited: set[str] = set()

    def note_unreadable(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            stored.problems.append(f"{error.filename} cannot be read: {error.strerror}")

    for root in roots:
        for name, folders, files in os.walk(root, onerror=note_unreadable, followlinks=True):
            folder, real_name = Path(name), os.path.realpath(name)
            folders[:] = sorted(each for each in folders if not each.startswith("."))
            if real_name in visited:
                folders.clear()
            elif folder.name == paths.PLANS and (plans := list(folder.glob("plan-*.json"))):
                plan_files.update(dict.fromkeys(plans))
            elif _RUN_FILES.intersection(files):
                folders[:] = [each for each in folders if each != paths.SCREENSHOTS]
                _read_run(folder, files, stored)
            visited.add(real_name)


def _read_run(folder: Path, files: list[str], stored: Stored) -> None:
    config = stats = unfinished = None
    try:
        config = read_json(folder / paths.CONFIG, Config)
        if paths.STATS in files:
            stats = read_json(folder / paths.STATS, Stats)
        elif paths.UNFINISHED in files:
            unfinished = read_json(folder / paths.UNFINISHED, Unfinished)
    except DamagedError as error:
        stored.problems.append(str(error))
    if config is not None:
        is_set_aside = unfinished is not None and unfinished.reason == SET_ASIDE
        run = Run(folder, config, stats, unfinished)
        (stored.set_aside if is_set_aside else stored.runs).append(run)
