"""The results at one moment, with a key for each row and episode that links can rely on."""

import os
from collections.abc import Sequence
from pathlib import Path

from longplay.analysis.rows import Entry, entries_of
from longplay.records.config import digest
from longplay.records.results import Run, Stored


def row_key(entry: Entry) -> str:
    return digest(entry.row.spellings[-1])[:12]


def episode_key(run: Run) -> str:
    return digest([run.config.id, run.name])[:16]


class Catalog:
    def __init__(self, stored: Stored, places: Sequence[Path]) -> None:
        self.stored = stored
        self.rows = {row_key(entry): entry for entry in entries_of(stored)}
        self.episodes: dict[str, tuple[str, Run]] = {}
        for key, entry in self.rows.items():
            for run in entry.group.runs:
                self.episodes.setdefault(episode_key(run), (key, run))
        parents = {place.resolve().parent for place in places}
        self._prefixes = sorted((f"{p}{os.sep}" for p in parents if p.name), key=len, reverse=True)

    def public(self, message: str) -> str:
        """Without the folders above the results, which are no business of a page's readers."""
        for prefix in self._prefixes:
            message = message.replace(prefix, "")
        return message
