"""Small results in BALROG's and BalatroLLM's formats, and the reference ones unpacked."""

import csv
import json
import tarfile
from pathlib import Path

from tests.support.golden import reference_path


def unpack(name, folder):
    with tarfile.open(reference_path(f"data/{name}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder / Path(name).name


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = path.suffix == ".jsonl"
    path.write_text(
        "".join(f"{json.dumps(x)}\n" for x in content) if lines else json.dumps(content)
    )
    return path


def balrog_episode(root, progression, number=0, game="babyai", task="a/b", rows=(), **more):
    content = {
        "task": task,
        "progression": progression,
        "num_steps": 2,
        "done": True,
        "failed_candidates": [],
        "input_tokens": 10,
        "output_tokens": 1,
        "seed": 7,
        "agent": {"type": "naive"},
        "client": {"model_id": "m", "base_url": "http://127.0.0.1:9/v1"},
    }
    file = write(Path(root, game, task, f"{task}_run_{number:02d}.json"), content | more)
    if rows:
        with file.with_suffix(".csv").open("w", newline="", encoding="utf-8") as table:
            heading = ["Step", "Action", "Reasoning", "Observation", "Reward", "Done"]
            csv.writer(table, escapechar="\u02d8").writerows([heading, *rows])
    return file


def balrog_result(root, scores, **more):
    """`scores` has each task's progressions."""
    for task, progressions in scores.items():
        for number, progression in enumerate(progressions):
            balrog_episode(root, progression, number, task=task, **more)
    return Path(root)


def balatrollm_run(root, final_round, seed="AAAAAAA", model="maker/m", time="120000", **stats):
    """A lost run of v0.13.2, without logs."""
    name = f"20251024_{time}_000_RedDeck_s1__{seed}"
    folder = Path(root, "v0.13.2/default", model, name)
    config = {"model": model, "strategy": "default", "deck": "Red Deck", "stake": 1, "seed": seed}
    write(folder / "config.json", config | {"challenge": None, "version": "0.13.2"})
    figures = {"input_tokens": 5, "output_tokens": 5, "total_cost": 0.5, "time_ms": 9}
    content = {
        "won": False,
        "completed": True,
        "ante_reached": (final_round + 2) // 3,
        "final_round": final_round,
        "calls": {"successful": 1, "error": 0, "failed": 0, "total": 1},
        **dict.fromkeys(("total", "average", "std_dev"), figures),
    }
    write(folder / "stats.json", content | stats)
    return folder
