"""Runs a command and measures it, with all the processes that it starts."""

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
        started, memory, next_search = time.time(), [], 0.0
        process = subprocess.Popen(list(map(str, command)), stdout=errors, stderr=errors)
        is_interrupted = False
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            # Looking for new children is slow. Asking the known ones for their size is not.
            if time.time() >= next_search:
                family, next_search = _family(process.pid), time.time() + 0.5
            memory.append((time.time(), sum(map(_megabytes, family))))
            if not is_interrupted and time.time() > started + stop_after_s:
                is_interrupted = True
                process.terminate()
            time.sleep(0.01)
        process.returncode = os.waitstatus_to_exitcode(ended[1])
        if process.returncode and not is_interrupted:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read().decode()[-2000:]}")
    return Measured(started, time.time() - started, ended[2].ru_utime + ended[2].ru_stime, memory)


def _family(pid: int) -> list[psutil.Process]:
    try:
        return [parent := psutil.Process(pid), *parent.children(recursive=True)]
    except psutil.Error:
        return []


def _megabytes(process: psutil.Process) -> float:
    try:
        return process.memory_info().rss / 1e6
    except psutil.Error:
        return 0


def show(what: str, figure: str, target: str = "") -> None:
    print(f"{what:<58}{figure:>24}   {target}", flush=True)
