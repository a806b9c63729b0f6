"""Writing one episode's folder, so that a crash at any moment leaves it fit to go on from."""

import itertools
import os
import shutil
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import msgspec

from longplay.core.atomic import atomic_file, write_atomically
from longplay.core.compression import compressed, open_either
from longplay.core.printable import printable
from longplay.records import paths
from longplay.records.config import Config, Fork
from longplay.records.journal import Journal, encode_line
from longplay.records.json_files import DamagedError, write_json
from longplay.records.lines import StepLine
from longplay.records.stats import Stats

# The reason in `unfinished.json` of a record that is kept, but no longer stands for its episode.
SET_ASIDE = "set_aside"

_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)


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
    """Holds no open file, so thousands can be in use at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._prefix = f"{path}{os.sep}"

    @classmethod
    def create(cls, runs: Path, config: Config, strategy: StrategyFile) -> Self:
        folder = cls(paths.new_run_folder(runs, config))
        try:
            folder.write_config(config)
            folder.furnish(strategy)
        except OSError:
            shutil.rmtree(folder.path, ignore_errors=True)
            raise
        return folder

    def write_config(self, config: Config) -> None:
        write_json(self.path / paths.CONFIG, config)

    def furnish(self, strategy: StrategyFile) -> None:
        write_json(self.path / paths.STRATEGY, strategy)
        (self.path / paths.SCREENSHOTS).mkdir(exist_ok=True)

    def reopen(self, strategy: StrategyFile) -> None:
        """Make an unfinished episode ready for more play."""
        for draft in (*self.path.glob(".*.tmp"), *self.path.glob("*/.*.tmp")):
            draft.unlink()
        self.furnish(strategy)
        for journal in map(self.path.joinpath, paths.JOURNALS):
            if not journal.exists() and (source := open_either(journal)):
                import zstandard

                try:
                    with source, atomic_file(journal) as plain:
                        shutil.copyfileobj(source, plain)
                except zstandard.ZstdError as error:
                    raise DamagedError(f"{journal.name} cannot be read: {error}") from None
            compressed(journal).unlink(missing_ok=True)
        (self.path / paths.UNFINISHED).unlink(missing_ok=True)

    def inherit(self, parent: Path, fork: Fork) -> None:
        """Begins a fork's journals with its parent's, unless that is done."""
        if (self.path / paths.GAMESTATES).exists():
            return
        for name in (paths.REQUESTS, paths.RESPONSES):
            with atomic_file(self.path / name) as file:
                for raw in itertools.islice(Journal(parent / name, msgspec.Raw), fork.replies or 0):
                    file.write(bytes(raw) + b"\n")
        with atomic_file(self.path / paths.GAMESTATES) as file:
            for line in itertools.islice(Journal(parent / paths.GAMESTATES, StepLine), fork.step):
                if fork.replies is None and line.step:
                    line = msgspec.structs.replace(line, custom_id=None, given=True)
                file.write(encode_line(line))

    def append(self, name: str, data: bytes) -> None:
        """Unbuffered, so that whatever has been appended survives a killed process."""
        descriptor = os.open(self._prefix + name, _APPEND, 0o666)
        try:
            while data:
                data = data[os.write(descriptor, data) :]
        finally:
            os.close(descriptor)

    def cut(self, name: str, length: int) -> None:
        """Make a journal end after a line. What follows it moves to a side file."""
        with (self.path / name).open("a+b") as file:
            file.seek(max(0, length - 1))
            ending = file.read(1) if length else b"\n"
            if (rest := file.read()).strip():
                self.append(f"{name}.discarded", rest + b"\n")
            if rest:
                file.truncate(length)
            if ending != b"\n":
                file.write(b"\n")

    def keep_picture(self, relative_path: str, png: bytes) -> None:
        path = self.path / relative_path
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, png, durable=False)

    def log(self, message: str, level: str = "INFO") -> None:
        moment = time.strftime("%Y-%m-%d %H:%M:%S")
        self.append(paths.LOG, f"{moment} - longplay - {level} - {printable(message)}\n".encode())

    def compress(self) -> None:
        """Whole files at the end, not lines as they come: a request mostly repeats the last."""
        import zstandard

        for journal in filter(Path.exists, map(self.path.joinpath, paths.JOURNALS)):
            with journal.open("rb") as plain, atomic_file(compressed(journal)) as file:
                zstandard.ZstdCompressor(write_checksum=True).copy_stream(plain, file)
            journal.unlink()

    def finish(self, stats: Stats) -> None:
        self.log(f"Finished: {stats.finish_reason}, progress {stats.progress:g}")
        write_json(self.path / paths.STATS, stats)

    def leave_unfinished(self, why: Unfinished, details: str = "") -> None:
        for line in (f"Unfinished ({why.reason}): {why.message}", *details.splitlines()):
            self.log(line, "ERROR")
        write_json(self.path / paths.UNFINISHED, why)
