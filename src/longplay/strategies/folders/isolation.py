"""Renders strangers' templates in a child process, which has limits of time and memory.

Jinja's sandbox keeps a template from files and from Python, but one expression in it can still
run for ever or fill the memory, and only a process can be stopped in the middle of that.
One child serves all the episodes of its parent, and ends when its input does.
"""

import atexit
import contextlib
import json
import subprocess
import sys
import threading
from collections.abc import Sequence

from longplay.strategies.folders import templates
from longplay.strategies.folders.templates import FillingError, Job

MAX_SECONDS = 10.0


class OverrunError(Exception):
    """The child ended instead of answering. The message begins with the template's name."""


class _Child:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def render(self, files: tuple[tuple[str, str], ...], jobs: Sequence[Job]) -> list[str]:
        """Like `templates.render`, but the variables stay as they are."""
        question = json.dumps([MAX_SECONDS, files, jobs]).encode() + b"\n"
        with self._lock:
            try:
                answers = self._ask(question, len(jobs))
            except BaseException:
                # Or the next question would get this one's answers.
                self.stop()
                raise
        texts = []
        for (name, _), answer in zip(jobs, answers, strict=True):
            if not answer.endswith(b"\n"):
                raise OverrunError(f"{name}: it took over {MAX_SECONDS:g} s, or was stopped")
            is_text, text = json.loads(answer)
            if not is_text:
                raise FillingError(text)
            texts.append(text)
        return texts

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with contextlib.suppress(OSError), process:
                pass

    def _ask(self, question: bytes, count: int) -> list[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = subprocess.Popen(
                [sys.executable, "-P", templates.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # Ctrl-C is for the parent to deal with.
                start_new_session=True,
            )
        questions, answers = self._process.stdin, self._process.stdout
        assert questions is not None
        assert answers is not None
        with contextlib.suppress(BrokenPipeError):
            questions.write(question)
            questions.flush()
        lines = [answers.readline() for _ in range(count)]
        if not lines[-1].endswith(b"\n"):
            self.stop()
        return lines


CHILD = _Child()
atexit.register(CHILD.stop)
