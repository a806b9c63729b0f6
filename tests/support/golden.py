"""The reference data that some tests compare with. It is not part of the repository."""

import gzip
import json
import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
REFERENCE = Path(os.environ.get("LONGPLAY_REFERENCE_DATA", REPOSITORY.parent / "shared"))


def reference_path(name):
    path = REFERENCE / name
    if not path.exists():
        pytest.skip(f"no reference data {name}: set LONGPLAY_REFERENCE_DATA to its folder")
    return path


def golden_episodes(game):
    with gzip.open(reference_path(f"games/golden/{game}.jsonl.gz"), "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]
