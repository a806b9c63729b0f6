"""What the commands that work through stored results have in common."""

import sys
from collections.abc import Iterable
from pathlib import Path

from longplay.core.errors import InputError
from longplay.records.reader import read_results
from longplay.records.results import Stored
from longplay.runner.planning.plan import Plan


def results_in(paths: Iterable[str], *, scan_replies: bool = True) -> Stored:
    places = [Path(path).expanduser() for path in paths] or [Plan().runs_folder]
    stored = read_results(places, scan_replies=scan_replies)
    if not (stored.runs or stored.submissions or any(stored.plans)):
        why = f"{stored.problems[0]}." if stored.problems else "`longplay run` makes some."
        raise InputError(f"There are no results in {', '.join(map(str, places))}. {why}")
    return stored


def show_progress(done: int, total: int) -> None:
    """On a terminal, one line that is gone at the end."""
    if sys.stderr.isatty():
        line = f"{done:,} of {total:,} episodes" if done < total else ""
        print(f"{line:<40}", end="\r", file=sys.stderr, flush=True)
