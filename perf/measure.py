"""Runs a command and measures it, with all the processes that it starts."""

import contextlib
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

import psutil

LONGPLAY = (sys.executable, "-m", "longplay")


@dataclass(frozen=True)
class Measured:
    started: float
    wall_s: float
    cpu_s: float
    # The time and the summed resident megabytes of each sample.
    memory: list[tuple[float, float]]

    @property
    def peak_mb(self) -> float:
        return max(megabytes for _, megabytes in self.memory)


def measure(*command: object, stop_after_s: float = math.inf) -> Measured:
    with tempfile.TemporaryFile() as errors:
        started, memory, next_sample = time.time(), [], 0.0
        process = subprocess.Popen(list(map(str, command)), stdout=errors, stderr=errors)
        is_interrupted = False
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            if time.time() >= next_sample:
                memory.append((time.time(), _megabytes(process.pid)))
                next_sample = time.time() + 0.5
                if not is_interrupted and time.time() > started + stop_after_s:
                    is_interrupted = True
                    process.terminate()
            time.sleep(0.01)
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        if process.returncode and not is_interrupted:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read().decode()[-2000:]}")
    return Measured(started, time.time() - started, ended[2].ru_utime + ended[2].ru_stime, memory)


def _megabytes(pid: int) -> float:
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in (parent := psutil.Process(pid), *parent.children(recursive=True)):
            total += process.memory_info().rss
    return total / 1e6


def show(what: str, figure: str, target: str = "") -> None:
    print(f"{what:<58}{figure:>24}   {target}", flush=True)
