"""Compression, and disks that fill up."""

import errno
import os
import subprocess

import pytest
import zstandard

import longplay
from longplay.records.run_folder import RunFolder
from tests.support.runs import COMMAND, actions, folders, only_folder, plays, plugin


def journals(folder):
    return sorted(path.name for path in folder.glob("*.jsonl*"))


COMPRESSED = ["gamestates.jsonl.zst", "requests.jsonl.zst", "responses.jsonl.zst"]


def test_compressed_records_hold_the_same_and_are_read_everywhere(play, server):
    rows = play().rows
    folder = only_folder()
    plain = (folder / "requests.jsonl").read_bytes()
    assert play(compress=True).rows == rows
    assert journals(folder) == COMPRESSED
    assert zstandard.open(folder / "requests.jsonl.zst").read() == plain
    play(screenshots=True, prices={"input": 1, "output": 1}, budget=1)
    assert len(list(folder.glob("screenshots/*"))) == len(server.requests) == 4


@pytest.mark.parametrize("moment", ["before stats.json", "before the plain file went"])
def test_a_crash_while_compressing_loses_nothing(moment, play, server):
    rows = play(compress=True).rows
    folder = only_folder()
    (folder / "stats.json").unlink()
    if moment == "before the plain file went":
        packed = folder / "responses.jsonl.zst"
        (folder / "responses.jsonl").write_bytes(zstandard.open(packed).read())
        (folder / ".responses.jsonl.zst.1-1.tmp").write_bytes(b"part")
    assert play(compress=True).rows == rows
    assert (journals(folder), len(server.requests)) == (COMPRESSED, 4)


def test_a_full_disk_stops_the_spending_and_the_run_can_go_on(play, server, monkeypatch):
    room, append = [30_000], RunFolder.append

    def append_while_there_is_room(folder, name, data):
        append(folder, name, data[: max(0, room[0])])
        room[0] -= len(data)
        if room[0] < 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "append", append_while_there_is_room)
        results = play(episodes=20, concurrency=4)
    assert 0 < results.unfinished < 20
    assert "No space left on device" in results.problems[0]
    assert play(episodes=20).rows[0].episodes == 20
    assert all(actions(folder) == ["right"] * 4 for folder in folders())
    assert len(server.requests) <= 80 + 4


def test_a_write_that_the_system_cuts_short_is_resumed(here, server):
    resource = pytest.importorskip("resource")
    server.answer_in_turn("wait")
    flags = ["run", "--model=vllm/m", "--base-url", server.url, "--game", plugin("Long")]
    flags += ["--task=near", "--max-steps=300"]

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    ended = subprocess.run(
        [*COMMAND, *flags], preexec_fn=limit_files, capture_output=True, text=True
    )
    assert (ended.returncode, longplay.report().unfinished) == (1, 1)
    assert "The record cannot be written: File too large" in ended.stderr
    assert "Traceback" not in ended.stderr
    assert subprocess.run([*COMMAND, *flags], capture_output=True).returncode == 0
    assert [moves for moves, _ in plays().values()] == [["wait"] * 300]
    assert len(server.requests) == 300
