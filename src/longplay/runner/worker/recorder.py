"""Adds to an episode's record. Adding what is there already checks it instead: that is replay."""

from pathlib import Path
from typing import Any

from longplay.core.options import as_json
from longplay.records import paths
from longplay.records.journal import Journal, encode_line
from longplay.records.json_files import DivergedError
from longplay.records.lines import RequestLine, ResponseLine, StepLine
from longplay.runner.messages import Append, Cut, KeepPicture, Outbox, Stepped


class Recorder:
    def __init__(self, attempt: int, outbox: Outbox, record: Path | None) -> None:
        self._attempt, self._outbox = attempt, outbox
        kinds = {
            paths.REQUESTS: RequestLine,
            paths.RESPONSES: ResponseLine,
            paths.GAMESTATES: StepLine,
        }
        # The journals that are still being replayed, and not yet appended to.
        self._replayed: dict[str, Journal[Any] | None] = {
            name: Journal(record / name, kind) if record else None for name, kind in kinds.items()
        }
        self._next_step: StepLine | None = None
        self.request_bytes = 0

    @property
    def is_replaying(self) -> bool:
        return bool(self._replayed)

    def inherited_step(self, number: int) -> StepLine:
        """A look ahead at a step that a fork has from its parent."""
        line: StepLine | None = self._read(paths.GAMESTATES)
        if line is None:
            raise DivergedError(f"{paths.GAMESTATES} lacks the parent's step {number}")
        self._next_step = line
        return line

    def keep_request(self, line: RequestLine, is_inherited: bool) -> ResponseLine | None:
        """Record or check a request. Returns its recorded response, if it has one."""
        data = encode_line(line)
        self.request_bytes = len(data)
        recorded = self._read(paths.REQUESTS)
        if recorded is not None and is_inherited:
            line = line.asked_of(recorded)
        if recorded is None:
            self._append(paths.REQUESTS, data)
        elif recorded.custom_id != line.custom_id or recorded.body != as_json(line.body):
            raise DivergedError(f"{line.custom_id} is not the recorded request")
        response: ResponseLine | None = self._read(paths.RESPONSES)
        if response is None and not is_inherited:
            # Anything recorded beyond here followed from a reply that has been lost.
            self._stop_replaying(*self._replayed)
        elif response is None or response.custom_id != line.custom_id:
            raise DivergedError(f"{paths.RESPONSES} has no line for {line.custom_id}")
        return response

    def keep_response(self, line: ResponseLine) -> None:
        self._append(paths.RESPONSES, encode_line(line))

    def keep_step(self, line: StepLine, account: str) -> None:
        recorded = self._read(paths.GAMESTATES)
        if recorded is None:
            self._append(paths.GAMESTATES, encode_line(line))
        elif difference := line.first_difference(recorded):
            raise DivergedError(f"step {line.step} differs from the record in its {difference}")
        if line.step:
            self._outbox.put(Stepped(self._attempt, account if recorded is None else None))

    def keep_picture(self, path: str, png: bytes) -> None:
        self._outbox.put(KeepPicture(self._attempt, path, png))

    def end(self) -> None:
        if any(self._read(name) is not None for name in self._replayed):
            raise DivergedError("the record goes on after the episode's end")
        self._stop_replaying(*self._replayed)

    def close(self) -> None:
        for journal in filter(None, self._replayed.values()):
            journal.close()

    def _read(self, name: str) -> Any:
        if name == paths.GAMESTATES and self._next_step is not None:
            line, self._next_step = self._next_step, None
            return line
        journal = self._replayed.get(name)
        return None if journal is None else journal.read()

    def _append(self, name: str, data: bytes) -> None:
        if name in self._replayed:
            self._stop_replaying(name)
        self._outbox.put(Append(self._attempt, name, data))

    def _stop_replaying(self, *names: str) -> None:
        for name in names:
            if journal := self._replayed.pop(name):
                journal.close()
            self._outbox.put(Cut(self._attempt, name, journal.bytes_read if journal else 0))
