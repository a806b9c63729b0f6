"""What `longplay.run` and `longplay.report` return."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from longplay.analysis.leaderboard import leaderboard
from longplay.analysis.markup import as_latex, as_markdown, as_text
from longplay.analysis.row import Row
from longplay.analysis.rows import entries_of
from longplay.records.results import Stored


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
        folders = list(dict.fromkeys(run.folder for run in stored.runs))
        rows = [entry.row for entry in entries_of(stored)]
        return cls(rows, folders, [*(f"{p}." for p in stored.problems), *problems])

    @property
    def unfinished(self) -> int:
        return sum(row.unfinished for row in self.rows)

    def to_json(self) -> str:
        content = {"rows": self.rows, "problems": self.problems}
        return json.dumps(msgspec.to_builtins(content), indent=2)

    def to_text(self, *, by_task: bool = False) -> str:
        return as_text(leaderboard(self.rows, by_task=by_task))

    def to_markdown(self, *, by_task: bool = False) -> str:
        return as_markdown(leaderboard(self.rows, by_task=by_task))

    def to_latex(self, *, by_task: bool = False) -> str:
        return as_latex(leaderboard(self.rows, by_task=by_task))

    def __repr__(self) -> str:
        return self.to_text()
