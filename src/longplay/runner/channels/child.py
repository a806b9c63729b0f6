"""A worker in a child process. It is a new interpreter, so a user's script needs no main guard."""

import asyncio
import contextlib
import os
import signal
import sys

from longplay.core.machine import cores
from longplay.runner.channels.channel import Remains
from longplay.runner.channels.scratch import Scratch
from longplay.runner.worker.busy import busy_places
from longplay.runner.worker.process import FRAME_LENGTH, LAST_WORDS

_MAIN = "from longplay.runner.worker.process import main; main()"
_BUFFER_BYTES = 1 << 22
_MOST_STACK_CHARACTERS = 20_000


class Child:
    sees_records = True

    def __init__(self, hang_s: float) -> None:
        self._hang_s = hang_s
        self._scratch = Scratch()
        self._process: asyncio.subprocess.Process | None = None

    async def start(self) -> None:
        scratch = str(self._scratch.path)
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        # NumPy's threads spin against each other, four times slower, once any core is busy.
        threads = {"OPENBLAS_NUM_THREADS": str(min(8, max(1, cores() // 2)))}
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", _MAIN, scratch, str(self._hang_s)),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            # Games leave their temporary files where they are sure to be removed.
            env={**threads, **os.environ, "TMPDIR": scratch, "PYTHONPATH": search_path},
            limit=_BUFFER_BYTES,
            # Ctrl-C is for the coordinator, and the worker's own children can be ended with it.
            start_new_session=True,
        )
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._orders, self._news = self._process.stdin, self._process.stdout

    def send(self, frame: bytes) -> None:
        if not self._orders.is_closing():
            self._orders.write(FRAME_LENGTH.pack(len(frame)) + frame)

    async def drain(self) -> None:
        with contextlib.suppress(OSError):
            await self._orders.drain()

    async def receive(self) -> list[bytes]:
        try:
            (length,) = FRAME_LENGTH.unpack(await self._news.readexactly(FRAME_LENGTH.size))
            return [await self._news.readexactly(length)]
        except (asyncio.IncompleteReadError, OSError):
            return []

    async def end(self) -> Remains:
        try:
            if self._process is None:
                return Remains("could not be started")
            with contextlib.suppress(OSError):
                if hasattr(os, "killpg"):
                    os.killpg(self._process.pid, signal.SIGKILL)
                else:
                    self._process.kill()
            # Reading to the end is what lets asyncio close the pipes.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._process.communicate(), 5)
            return self._remains(self._process.returncode or 0)
        finally:
            self._scratch.remove()

    def _remains(self, status: int) -> Remains:
        stack = ""
        with contextlib.suppress(OSError):
            stack = (self._scratch.path / LAST_WORDS).read_text(errors="replace")
        if has_hung := stack.startswith("Timeout"):
            fate = f"hung for {self._hang_s:g} s"
        elif status < 0:
            fate = f"died of signal {-status} ({signal.strsignal(-status)})"
        else:
            fate = f"exited with status {status}"
        busy = busy_places(self._scratch.path)
        return Remains(fate, has_hung, busy, stack[:_MOST_STACK_CHARACTERS])
