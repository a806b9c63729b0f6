"""What the commands that work through stored results have in common."""

import sys
from collections.abc import Iterable
from pathlib import Path

from longplay.core.errors import InputError
from longplay.core.machine import cores
from longplay.records.reader import read_results
from longplay.records.results import Stored
from longplay.runner.planning.plan import Plan


def places_of(paths: Iterable[str]) -> list[Path]:
    return [Path(path).expanduser() for path in paths] or [Plan().runs_folder]


def results_in(
    paths: Iterable[str], *, scan_replies: bool = True, forks_suffice: bool = False
) -> Stored:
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


def workers_from(flag: int | None) -> int:
    if flag is not None and not 0 <= flag <= 1000:
        raise InputError(f"--workers must be from 0 to 1,000, not {flag}.")
    return cores() if flag is None else flag


def show_progress(done: int, total: int, what: str = "episodes") -> None:
    """On a terminal, one line that is gone at the end."""
    if sys.stderr.isatty():
        line = f"{done:,} of {total:,} {what}" if done < total else ""
        print(f"{line:<40}", end="\r", file=sys.stderr, flush=True)


def show_judging(done: int, total: int) -> None:
    show_progress(done, total, "episodes judged")
