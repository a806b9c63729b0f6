"""Writing one episode's folder. Writing what is already there checks it instead: that is replay."""

import datetime
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import msgspec

from longplay.core.atomic import write_atomically
from longplay.core.options import as_json
from longplay.core.printable import printable
from longplay.records import paths
from longplay.records.config import Config
from longplay.records.journal import Journal, append_bytes
from longplay.records.json_files import write_json
from longplay.records.lines import RequestLine, ResponseLine, StepLine
from longplay.records.stats import Stats

# The reason in `unfinished.json` of a record that is kept, but no longer stands for its episode.
SET_ASIDE = "set_aside"


class DivergedError(Exception):
    """Playing an episode again did not give what its record holds."""


class StrategyFile(msgspec.Struct, frozen=True):
    name: str
    description: str
    author: str
    version: str
    tags: Sequence[str]
    templates: Mapping[str, str]
    game_templates: Mapping[str, str]


class Unfinished(msgspec.Struct, frozen=True):
    reason: str
    message: str


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._requests = Journal(path / paths.REQUESTS, RequestLine)
        self._responses = Journal(path / paths.RESPONSES, ResponseLine)
        self._steps = Journal(path / paths.GAMESTATES, StepLine)
        self._journals: tuple[Journal[Any], ...] = (self._requests, self._responses, self._steps)
        self._log = path / paths.LOG

    @classmethod
    def create(cls, runs: Path, config: Config, strategy: StrategyFile) -> Self:
        path = paths.new_run_folder(runs, config, config.seed)
        try:
            (path / paths.SCREENSHOTS).mkdir()
            write_json(path / paths.STRATEGY, strategy, durable=False)
            write_json(path / paths.CONFIG, config)
        except OSError:
            shutil.rmtree(path, ignore_errors=True)
            raise
        return cls(path)

    def rewrite(self, config: Config) -> None:
        write_json(self.path / paths.CONFIG, config)

    def begin(self) -> None:
        (self.path / paths.UNFINISHED).unlink(missing_ok=True)

    def keep_request(self, line: RequestLine) -> ResponseLine | None:
        """Record or check a request. Returns its recorded response, if it has one."""
        recorded = self._requests.read()
        if recorded is None:
            self._requests.append(line)
        elif recorded.custom_id != line.custom_id or recorded.body != as_json(line.body):
            raise DivergedError(f"{line.custom_id} is not the recorded request")
        response = self._responses.read()
        if response is None:
            # Anything recorded beyond here followed from a reply that has been lost.
            self._stop_reading()
        elif response.custom_id != line.custom_id:
            raise DivergedError(f"{paths.RESPONSES} has no line for {line.custom_id}")
        return response

    def keep_response(self, line: ResponseLine) -> None:
        self._responses.append(line)

    def keep_step(self, line: StepLine) -> bool:
        """Record or check a step. Returns whether it is new."""
        recorded = self._steps.read()
        if recorded is None:
            self._steps.append(line)
        elif difference := line.first_difference(recorded):
            raise DivergedError(f"step {line.step} differs from the record in its {difference}")
        return recorded is None

    def keep_picture(self, relative_path: str, png: bytes) -> None:
        path = self.path / relative_path
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, png, durable=False)

    def log(self, message: str, level: str = "INFO") -> None:
        moment = datetime.datetime.now().isoformat(" ", "seconds")
        append_bytes(self._log, f"{moment} - longplay - {level} - {printable(message)}\n".encode())

    def finish(self, stats: Stats) -> None:
        if any(journal.read() is not None for journal in self._journals):
            raise DivergedError(f"the record goes on after the end at step {stats.steps}")
        self._stop_reading()
        self.log(f"Finished: {stats.finish_reason}, progress {stats.progress:g}")
        write_json(self.path / paths.STATS, stats)

    def leave_unfinished(self, why: Unfinished) -> None:
        self.log(f"Unfinished ({why.reason}): {why.message}", "ERROR")
        write_json(self.path / paths.UNFINISHED, why, durable=False)

    def close(self) -> None:
        for journal in self._journals:
            journal.close()

    def _stop_reading(self) -> None:
        for journal in self._journals:
            journal.stop_reading()
