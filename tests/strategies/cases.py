"""What the strategies' tests share."""

from pathlib import Path

import longplay
from tests.support.runs import plugin

HERE = Path(__file__).parent
TABLE, PARSER = f"{HERE}/table.py:Table", f"{HERE}/table.py:Parser"
PROTOCOLS = ["standard", "classic"]
IN_WORDS = ["naive", "robust_naive", "cot", "robust_cot", "planner", "few_shot"]
STRATEGIES = [*IN_WORDS, "tools"]

# Each request that spy.py got, with the action that it chose.
CALLS = []


def run(**settings):
    usual = {"game": plugin("Walk"), "task": "near", "quiet": True, "workers": 0}
    return longplay.run(**(usual | settings))


def demonstrate(**settings):
    usual = {"model": "baseline/expert", "strategy": "naive", "seed": [8, 9]}
    return run(**(usual | {"runs": "demonstrations"} | settings))


def spied(model, **settings):
    CALLS.clear()
    run(model=f"{HERE}/spy.py:Spy/{model}", **settings)
    return list(CALLS)


def messages(server, number):
    """The role and the text of each message of a request."""
    return [(each["role"], _text(each)) for each in server.requests[number - 1].body["messages"]]


def _text(message):
    content = message["content"]
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)
