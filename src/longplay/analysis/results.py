"""What `longplay.run` and `longplay.report` return."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from longplay.analysis.leaderboard import leaderboard
from longplay.analysis.rows import Row, rows_of
from longplay.records.reader import Stored


@dataclass(frozen=True, repr=False)
class Results:
    """Printing it gives the leaderboard."""

    rows: Sequence[Row]
    # The folder of every episode that has one.
    folders: Sequence[Path]
    # Files that could not be read, and why episodes were left unfinished.
    problems: Sequence[str]

    @classmethod
    def of(cls, stored: Stored, problems: Sequence[str] = ()) -> "Results":
        folders = [run.folder for run in stored.runs]
        return cls(rows_of(stored), folders, [*(f"{p}." for p in stored.problems), *problems])

    @property
    def unfinished(self) -> int:
        return sum(row.unfinished for row in self.rows)

    def to_json(self) -> str:
        content = {"rows": self.rows, "problems": self.problems}
        return json.dumps(msgspec.to_builtins(content), indent=2)

    def __repr__(self) -> str:
        return leaderboard(self.rows)
