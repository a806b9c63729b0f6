"""The share of the input that a prompt cache can serve, on the requests really sent.

Each strategy plays the same random moves, up to 100, through the provider `anthropic` against a
loopback server. Shares count characters, within one episode, with no minimum length and no expiry.
Give the names of games to measure only those.
"""

import bisect
import itertools
import json
import logging
import os
import random
import sys
import tempfile
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import longplay
from longplay.core.plugin import install_command
from longplay.core.registry import GAMES

STEPS = 100
TARGET = 0.75
# How far Anthropic's cache looks back from a breakpoint, in blocks.
LOOK_BACK = 20
# Where the first task, or the usual step limit, would end play too soon.
TASKS = {"babyai": "putnext", "minihack": "MiniHack-MazeWalk-15x15-v0"}
OPTIONS = {"textworld": {"max_episode_steps": STEPS}}
# Reasoning and plans are new text at every step, of this many characters.
THOUGHT = 300
ANSWERS = {
    "naive": "{action}",
    "robust_naive": "<|ACTION|>{action}<|END|>",
    "cot": "{thought}\nACTION: {action}",
    "robust_cot": "{thought}\n<|ACTION|>{action}<|END|>",
    "planner": "PLAN: {thought}\nACTION: {action}",
    "few_shot": "{action}",
    "tools": None,
}

Json = dict[str, Any]


class Server(ThreadingHTTPServer):
    requests: list[Json]
    answer: Callable[[Json, int], Json]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        block = self.server.answer(request, len(self.server.requests))
        self.server.requests.append(request)
        reply = {"type": "message", "role": "assistant", "stop_reason": "end_turn"}
        data = json.dumps({**reply, "content": [block]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments: Any) -> None:
        pass


def answering(strategy: str, moves: list[str]) -> Callable[[Json, int], Json]:
    def answer(request: Json, index: int) -> Json:
        action = moves[index % len(moves)]
        if form := ANSWERS[strategy]:
            thought = "".join(random.Random(index).choices("bcdfg ", k=THOUGHT))
            return {"type": "text", "text": form.format(thought=thought, action=action)}
        name, arguments = "act", {"action": action}
        if request["tools"][0]["name"] != name:
            name, _, written = action.partition(" ")
            arguments = json.loads(written or "{}")
        return {"type": "tool_use", "id": "call-1", "name": name, "input": arguments}

    return answer


def long_episode(name: str, task: str, protocol: str) -> tuple[Any, list[str]]:
    """A seed and random moves: the first that last for all the steps, or else the longest."""
    tries = []
    with longplay.make(name, task, protocol, **OPTIONS.get(name, {})) as game:
        for index in range(20):
            chance, seed, moves = random.Random(index), game.default_seed(index), list[str]()
            game.reset(seed)
            while len(moves) < STEPS:
                moves.append(chance.choice(game.legal_actions()))
                if game.step(moves[-1]).done:
                    break
            tries.append((seed, moves))
            if len(moves) == STEPS:
                break
    return max(tries, key=lambda each: len(each[1]))


def blocks_of(request: Json) -> list[tuple[str, bool]]:
    """The text of each block, in the order that a cache reads them, and whether it is marked."""
    blocks = [(json.dumps(request["tools"]), False)] if "tools" in request else []
    for message in request["messages"]:
        for index, block in enumerate(message["content"]):
            role = "" if index else f"<{message['role']}>"
            blocks.append((role + block["text"], "cache_control" in block))
    return blocks


def shares(requests: list[Json]) -> tuple[float, float]:
    """Served by a cache that keeps every prefix, and by one that keeps only the marked ones."""
    total = automatic = marked = 0
    seen, written = list[str](), set[str]()
    for blocks in map(blocks_of, requests):
        text = "".join(block for block, _ in blocks)
        total += len(text)
        place = bisect.bisect(seen, text)
        nearest = seen[max(0, place - 1) : place + 1]
        shared = (os.path.commonprefix([text, each]) for each in nearest)  # noqa: RUF071
        automatic += max(map(len, shared), default=0)
        seen.insert(place, text)

        ends = list(itertools.accumulate(len(block) for block, _ in blocks))
        marks = [index for index, (_, is_marked) in enumerate(blocks) if is_marked]
        searched = {end for mark in marks for end in ends[max(0, mark - LOOK_BACK) : mark + 1]}
        marked += max((end for end in searched if text[:end] in written), default=0)
        written.update(text[: ends[mark]] for mark in marks)
    return automatic / total, marked / total


def measure_game(game: type[longplay.Game], protocol: str, server: Server, folder: str) -> None:
    task = game.read_task(TASKS.get(game.name, game.tasks[0]))
    seed, moves = long_episode(game.name, task, protocol)
    plan: Json = {"game": game.name, "protocol": protocol, "max_steps": STEPS, "workers": 0}
    plan |= {"game_options": {game.name: OPTIONS.get(game.name, {})}, "quiet": True}
    teacher = "baseline/expert" if game.expert_tasks else "baseline/random"
    tasks = [task, game.tasks[-1]]
    longplay.run(**plan, model=teacher, strategy="naive", task=tasks, episodes=2, runs=folder)
    cells = []
    for strategy in ANSWERS:
        server.requests, server.answer = [], answering(strategy, moves)
        longplay.run(
            **plan,
            model="anthropic/mock",
            base_url=f"http://127.0.0.1:{server.server_port}",
            api_key="dummy-key",
            strategy=strategy,
            strategy_options={"few_shot": {"demonstrations": folder}},
            task=task,
            seed=seed,
            runs=f"{folder}/.measured",
        )
        figures = shares(server.requests)
        flags = ("!" if protocol == "standard" and each < TARGET else "" for each in figures)
        cells.append(" / ".join(f"{100 * a:.0f}{b}" for a, b in zip(figures, flags, strict=True)))
    show(game.name, protocol, len(server.requests), cells)


def show(game: str, protocol: str, steps: object, cells: list[str]) -> None:
    print(f"{game:<11}{protocol:<10}{steps:>5}", *(f"{cell:>13}" for cell in cells), flush=True)


def main() -> None:
    logging.getLogger("longplay").disabled = True
    games = [GAMES.find(name).cls for name in sys.argv[1:]] or list(GAMES.working())
    print(f"Percent served: any prefix / marked prefixes only. ! is below {TARGET:.0%}.")
    show("game", "protocol", "steps", list(ANSWERS))
    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for protocol, game in itertools.product(("standard", "classic"), games):
            if install_command(game) is None:
                with tempfile.TemporaryDirectory() as folder:
                    measure_game(game, protocol, server, folder)
        server.shutdown()


if __name__ == "__main__":
    main()
