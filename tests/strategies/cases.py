"""What the strategies' tests share."""

import json
from pathlib import Path

import longplay
from tests.support.runs import plugin
from tests.support.server import completion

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


def calling(*calls, finish="tool_calls"):
    """A server's reply with these calls, each a name and its arguments as text or as data."""
    written = [(name, a if isinstance(a, str) else json.dumps(a)) for name, a in calls]
    made = [{"id": "1", "function": {"name": name, "arguments": a}} for name, a in written]
    return completion("Because.", finish, tool_calls=made)
