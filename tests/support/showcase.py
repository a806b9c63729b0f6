"""The results that the dashboard's tests look at."""

import json
import re

import longplay
from tests.support import runs
from tests.support.server import completion, serving

MARKUP = '<img src=x onerror="window.hacked=1"><a href="//127.0.0.1:1/">click</a>'
HOSTILE = f"vllm/{MARKUP}"
WALK = runs.plugin("LongWalk")
# Both start alike. The second then talks nonsense twice, and gives up in its second chunk of steps.
MOVES = {
    "vllm/maker/good": ["right"] * 4,
    HOSTILE: ["right", "right", MARKUP, *["wait"] * 50, "needle", "jump off"],
}


def write_showcase(folder):
    with serving() as server:
        usual = {"game": WALK, "runs": str(folder), "episodes": 3, "quiet": True, "workers": 0}
        longplay.run(model=["baseline/random", "baseline/expert"], **usual)
        for model, moves in MOVES.items():
            server.answer = lambda request, moves=moves: _answer(request, moves)
            entry = {"name": model, "base_url": server.url, "prices": {"input": 1, "output": 1}}
            longplay.run(models=[entry], screenshots=model != HOSTILE, **usual)
    for run in runs.folders(folder):
        manifest = runs.read(run, "strategy.json") | {"description": MARKUP}
        (run / "strategy.json").write_text(json.dumps(manifest))
    return folder


def _answer(request, moves):
    time = int(re.findall(r"at time ([0-9]+)", request.last_text)[-1])
    return completion(moves[time], reasoning=f"thought {time + 1} {MARKUP}")
