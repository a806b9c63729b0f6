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
    return _key(run.config.id, run.name)


def _key(episode_id: str, name: str) -> str:
    return digest([episode_id, name])[:16]


class Catalog:
    def __init__(self, stored: Stored, places: Sequence[Path]) -> None:
        self.stored = stored
        self.rows = {row_key(entry): entry for entry in entries_of(stored)}
        # Each with its row's key. A fork has no row.
        self.episodes: dict[str, tuple[str | None, Run]] = {}
        for key, entry in self.rows.items():
            for run in entry.group.runs:
                self.episodes.setdefault(episode_key(run), (key, run))
        forks = {episode_key(run): run for run in stored.forks}
        self.episodes |= {key: (None, run) for key, run in forks.items()}
        # By their parent's key.
        self.forks: dict[str, list[Run]] = {}
        for run in forks.values():
            if parent := self.parent_of(run):
                self.forks.setdefault(parent, []).append(run)
        parents = {place.resolve().parent for place in places}
        self._prefixes = sorted((f"{p}{os.sep}" for p in parents if p.name), key=len, reverse=True)

    def parent_of(self, run: Run) -> str | None:
        """Its key, if it is here. Another play of the same episode has another name."""
        fork = run.config.fork
        key = _key(fork.parent, fork.parent_name) if fork else None
        return key if key in self.episodes else None

    def finished(self, row: str) -> list[Run]:
        return [run for run in self.rows[row].group.runs if run.stats]

    def public(self, message: str) -> str:
        """Without the folders above the results, which are no business of a page's readers."""
        for prefix in self._prefixes:
            message = message.replace(prefix, "")
        return message
