"""Estimates what episodes will use, from the requests of a short rehearsal with random moves."""

import asyncio
import concurrent.futures
import functools
import inspect
import random
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from longplay.core.game import Step
from longplay.core.messages import Picture, Reply, Request, Usage
from longplay.core.strategy import Turn
from longplay.core.threads import start_thread
from longplay.runner.planning.assignments import Assignment
from longplay.runner.replay import frame_of

# Enough for the usual history to fill, and for one cycle of dropping its oldest part.
_STEPS = 32
_STEADY_STEPS = 8
# A game may first have to generate a level.
_PATIENCE_S = 30.0


class Guess(NamedTuple):
    characters_per_token: float
    tokens_per_picture: int
    output_tokens: int
    cached_share: float
    # Times the game's typical length.
    length: float


# A terse model that loses early and whose cache hits; one that thinks at length and plays on.
LOW = Guess(4.5, 100, 3, 0.8, 0.5)
HIGH = Guess(2.5, 1600, 2000, 0.0, 2.0)


@dataclass(frozen=True)
class Rehearsal:
    """The requests, characters and pictures of each step."""

    steps: list[tuple[int, int, int]]

    def usage(self, assignment: Assignment, guess: Guess) -> tuple[int, Usage]:
        """The number of requests in an episode, and the usage of an average one."""
        fork = assignment.planned.fork
        free = fork.step - 1 + len(fork.actions) if fork else 0
        likely = max(round(assignment.typical_steps * guess.length), free + 1)
        length = min(likely, assignment.max_steps)
        beyond = max(0, length - max(free, len(self.steps)))
        requests, characters, pictures = (
            sum(values[free:length]) + beyond * statistics.fmean(values[-_STEADY_STEPS:])
            for values in zip(*self.steps, strict=True)
        )
        tokens = characters / guess.characters_per_token + pictures * guess.tokens_per_picture
        tokens_in = round(tokens / max(1, requests))
        limit = assignment.planned.model_settings.options.get("max_tokens") or guess.output_tokens
        usage = Usage(
            tokens_in, min(guess.output_tokens, limit), int(tokens_in * guess.cached_share)
        )
        return round(requests), usage


def rehearsals(assignments: Iterable[Assignment]) -> dict[tuple[str, str], Rehearsal]:
    """By strategy and game, on one task. Those that cannot be played now are left out."""
    firsts: dict[tuple[str, str], Assignment] = {}
    # A task of the quick suite is the least likely to need a download.
    for assignment in sorted(assignments, key=_is_quick, reverse=True):
        firsts.setdefault((assignment.planned.strategy, assignment.planned.game), assignment)
    done = {}
    for key, assignment in firsts.items():
        rehearsing = start_thread(functools.partial(_rehearse, assignment))
        if concurrent.futures.wait([rehearsing], _PATIENCE_S).done and not rehearsing.exception():
            done[key] = rehearsing.result()
    return done


def _is_quick(assignment: Assignment) -> bool:
    return assignment.planned.task in assignment.game.cls.suites.get("quick", ())


def _rehearse(assignment: Assignment) -> Rehearsal:
    chance, seed = random.Random(0), assignment.planned.episodes[0][0]
    strategy, requests, steps = assignment.new_strategy(), list[Request](), []
    level = assignment.game.cls, assignment.planned.task, seed
    strategy.begin(*level, assignment.strategy.materials)
    act: Callable[..., Any] = strategy.act
    with assignment.new_game(for_replay=True) as game, asyncio.Runner() as runner:

        def ask(request: Request) -> Reply:
            requests.append(request)
            return request.reply_that_plays(chance.choice(game.legal_actions() or ["?"]))

        async def ask_async(request: Request) -> Reply:
            return ask(request)

        step = Step(game.reset(seed))
        picture = frame_of(game) if strategy.options.images else None
        for number in range(1, _STEPS + 1):
            if step.done:
                # Random play may end long before a model's would. Only the sizes matter here.
                step = Step(game.reset(seed))
            turn = Turn.of(game, number, game.instructions, step, picture)
            if inspect.iscoroutinefunction(act):
                decision = runner.run(act(turn, ask_async))
            else:
                decision = act(turn, ask)
            step = game.step(decision.action)
            steps.append(_size(requests))
            requests.clear()
    return Rehearsal(steps)


def _size(requests: list[Request]) -> tuple[int, int, int]:
    parts = [part for request in requests for message in request.messages for part in message.parts]
    tools = sum(len(msgspec.json.encode(request.tools)) for request in requests if request.tools)
    characters = tools + sum(len(part) for part in parts if isinstance(part, str))
    return len(requests), characters, sum(isinstance(part, Picture) for part in parts)
