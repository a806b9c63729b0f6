"""A JSON Lines file that is first read from its start, then appended to."""

import codecs
import json
import os
from pathlib import Path
from typing import Any, BinaryIO, Generic, TypeVar

import msgspec

from longplay.records.json_files import DamagedError

T = TypeVar("T")

MAX_LINE_BYTES = 256_000_000
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)


class Journal(Generic[T]):
    """Holds no open file once it has been read, so thousands can be in use at once."""

    def __init__(self, path: Path, kind: type[T]) -> None:
        self.path = path
        self._kind = kind
        self._file: BinaryIO | None = None
        self._unread = path.exists()
        self._appending = False
        self._end_of_read = 0
        self._lines_read = 0
        self._lacks_newline = False

    def read(self) -> T | None:
        """The next recorded line, or None when there are no more. A torn last line is none."""
        if not self._unread:
            return None
        self._file = self._file or self.path.open("rb")
        while line := self._file.readline(MAX_LINE_BYTES):
            self._lines_read += 1
            if not line.strip():
                continue
            try:
                value = msgspec.json.decode(line.removeprefix(codecs.BOM_UTF8), type=self._kind)
            except (msgspec.DecodeError, ValueError, RecursionError) as error:
                if not self._file.read(1):
                    break
                place = f"line {self._lines_read} of {self.path.name}"
                raise DamagedError(f"{place} cannot be read: {error}") from None
            self._end_of_read = self._file.tell()
            self._lacks_newline = not line.endswith(b"\n")
            return value
        self.close()
        return None

    def append(self, value: T) -> None:
        self.stop_reading()
        append_bytes(self.path, _line(value))

    def stop_reading(self) -> None:
        """Make ready to append after the last line read. What follows it moves to a side file."""
        if self._appending:
            return
        self.close()
        self._appending = True
        with self.path.open("a+b") as file:
            file.seek(self._end_of_read)
            if (rest := file.read()).strip():
                append_bytes(self.path.with_suffix(".discarded"), rest + b"\n")
            file.truncate(self._end_of_read)
            if self._lacks_newline:
                file.write(b"\n")

    def close(self) -> None:
        self._unread = False
        if self._file is not None:
            self._file.close()
            self._file = None


def append_bytes(path: Path, data: bytes) -> None:
    """Unbuffered, so that whatever has been appended survives a killed process."""
    descriptor = os.open(path, _APPEND, 0o666)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)


def _line(value: Any) -> bytes:
    line = msgspec.json.encode(value)
    if not line.isascii():
        # Escaped, since many readers would split lines at U+2028 or guess the wrong encoding.
        line = json.dumps(msgspec.json.decode(line), separators=(",", ":")).encode()
    return line + b"\n"
