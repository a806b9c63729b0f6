"""Checks episodes in child processes, so that one which crashes or hangs costs only its own."""

import concurrent.futures
import contextlib
import faulthandler
import json
import os
import queue
import signal
import subprocess
import sys
import time
from collections.abc import Generator, Sequence
from pathlib import Path

import msgspec

from longplay.analysis.verify.episode import Depth, Finding, Status, check_episode
from longplay.core.figures import duration
from longplay.runner.channels.scratch import Scratch
from longplay.runner.revival import Plugins

_MAIN = "from longplay.analysis.verify.processes import serve; serve()"
_LAST_WORDS = "last-words"
_BEAT_S = 0.1


class Orders(msgspec.Struct, frozen=True):
    """As the user gave them."""

    games: Sequence[str] = ()
    strategies: Sequence[str] = ()
    deepest: Depth = Depth.REPLIES
    # For one step. The first may have to generate its level.
    hang_s: float = 300.0


def check_apart(
    folders: Sequence[Path], orders: Orders, workers: int
) -> Generator[Finding, None, None]:
    """In the order of `folders`."""
    children = [_Child(orders) for _ in range(min(workers, len(folders)))]
    idle: queue.SimpleQueue[_Child] = queue.SimpleQueue()
    for child in children:
        idle.put(child)

    def check(folder: Path) -> Finding:
        child = idle.get()
        try:
            return child.check(folder)
        finally:
            idle.put(child)

    threads = concurrent.futures.ThreadPoolExecutor(max(1, len(children)))
    try:
        yield from threads.map(check, folders)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for child in children:
            child.dismiss()
        threads.shutdown()
        for child in children:
            child.end()


class _Child:
    """Started when it is needed, and again after it is lost."""

    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self._process: subprocess.Popen[bytes] | None = None
        self._is_dismissed = False

    def check(self, folder: Path) -> Finding:
        process = self._process or self._start()
        assert process.stdin is not None
        assert process.stdout is not None
        if not self._is_dismissed:
            with contextlib.suppress(OSError):
                os.write(process.stdin.fileno(), f"{json.dumps(str(folder))}\n".encode())
            if (line := process.stdout.readline()).endswith(b"\n"):
                return msgspec.json.decode(line, type=Finding)
        return Finding(Status.FAILED, reason=f"the replay {self.end()}")

    def dismiss(self) -> None:
        """From any thread."""
        self._is_dismissed = True
        if (process := self._process) and process.returncode is None:
            _kill(process)

    def end(self) -> str:
        """Says what became of it."""
        process, self._process = self._process, None
        if process is None:
            return ""
        with process:
            _kill(process)
        words = self._scratch.path / _LAST_WORDS
        has_hung = words.is_file() and words.read_bytes().startswith(b"Timeout")
        self._scratch.remove()
        if has_hung:
            return f"hung for {duration(self._orders.hang_s)}. --hang-timeout gives it longer"
        if (status := process.returncode) < 0:
            return f"died of signal {-status} ({signal.strsignal(-status)})"
        return f"exited with status {status}"

    def _start(self) -> subprocess.Popen[bytes]:
        self._scratch = Scratch()
        scratch, orders = str(self._scratch.path), json.dumps(msgspec.to_builtins(self._orders))
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _MAIN, scratch, orders],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ}
            | {"TMPDIR": scratch, "PYTHONPATH": search_path},
            # Ctrl-C is for the parent, and what a game starts can be ended with this group.
            start_new_session=True,
        )
        return self._process


def _kill(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()


def serve() -> None:
    """The child: a folder on each line in, and its finding on each line out."""
    orders = msgspec.convert(json.loads(sys.argv[2]), Orders)
    folders, findings = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a game prints or reads must not touch the lines.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    plugins, last_beat = Plugins(orders.games, orders.strategies), -_BEAT_S

    def beat() -> None:
        nonlocal last_beat
        if time.monotonic() >= last_beat + _BEAT_S:
            last_beat = time.monotonic()
            # This timer needs no interpreter lock, so it ends even a hang in native code.
            faulthandler.dump_traceback_later(orders.hang_s + _BEAT_S, file=words, exit=True)

    with Path(sys.argv[1], _LAST_WORDS).open("w") as words, contextlib.suppress(BrokenPipeError):
        for line in folders:
            beat()
            finding = check_episode(Path(json.loads(line)), plugins, orders.deepest, beat)
            faulthandler.cancel_dump_traceback_later()
            last_beat = -_BEAT_S
            findings.write(msgspec.json.encode(finding) + b"\n")
            findings.flush()
