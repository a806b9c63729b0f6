"""The results at the places that a user names."""

import os
from collections.abc import Iterable
from pathlib import Path

from longplay.core.errors import InputError
from longplay.core.user_paths import user_path
from longplay.records.reader import read_results
from longplay.records.results import Stored
from longplay.runner.planning.plan import Plan

Paths = Iterable[str | os.PathLike[str]]


def places_of(paths: Paths) -> list[Path]:
    return list(map(user_path, paths)) or [Plan().runs_folder]


def results_in(paths: Paths, *, scan_replies: bool = True, forks_suffice: bool = False) -> Stored:
    places = places_of(paths)
    stored = read_results(places, scan_replies=scan_replies)
    if stored.runs or stored.submissions or any(stored.plans) or (forks_suffice and stored.forks):
        return stored
    why = "`longplay run` makes some."
    if stored.problems:
        why = f"{stored.problems[0]}."
    elif stored.forks:
        why = "Forks are on no leaderboard; `longplay view` shows them."
    raise InputError(f"There are no results in {', '.join(map(str, places))}. {why}")
