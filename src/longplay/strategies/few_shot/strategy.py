import logging
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec

from longplay.core.errors import InputError
from longplay.core.game import Game, Seed
from longplay.core.messages import Message
from longplay.core.options import Positive
from longplay.core.strategy import Turn
from longplay.strategies.few_shot import levels
from longplay.strategies.few_shot.collection import collect
from longplay.strategies.naive.strategy import Naive
from longplay.strategies.one_call import FilterOptions

_log = logging.getLogger("longplay")


class FewShotOptions(FilterOptions, frozen=True):
    # A folder that holds, at any depth, run folders or BALROG's .npz files.
    demonstrations: Annotated[str, msgspec.Meta(min_length=1, max_length=4096)] = "demonstrations"
    # How many are shown.
    examples: Positive = 1
    # The most messages that they take in all, at two a step.
    example_messages: Annotated[int, msgspec.Meta(ge=2, le=10**6)] = 1000
    # Show the status text, such as the inventory, with each of their observations.
    example_status: bool = False


class FewShot(Naive):
    """Shows recorded episodes of other levels, and then asks as naive does."""

    name = "few_shot"
    Options = FewShotOptions
    incidental = ("demonstrations",)
    options: FewShotOptions
    _opening: Sequence[Message] = ()

    @classmethod
    def materials(cls, options: FewShotOptions, game: type[Game]) -> Any:
        place, steps = _place(options), options.example_messages // 2
        # One to spare, for the episode that plays the level of another.
        found = collect(place, game, options.examples + 1, steps, options.example_status)
        mend = _mend(options, game.name, bool(game.expert_tasks))
        if len(found) < options.examples:
            amount = f"only {len(found)} of the {options.examples}" if found else "no"
            raise InputError(
                f"few_shot found {amount} demonstrations of {game.name} in {place}/. {mend}"
            )
        covered = {each["task"] for each in found}
        if game.name not in levels.ONE_IDEA_A_TASK and len(covered) < len(game.tasks):
            _log.warning(
                f"few_shot has demonstrations of {game.name} only for {', '.join(sorted(covered))}."
                " Its other tasks are shown those."
            )
        return {"game": game.name, "has_expert": bool(game.expert_tasks), "demonstrations": found}

    def begin(self, task: str, seed: Seed, materials: Any) -> None:
        self._task, self._seed, self._materials = task, seed, materials

    def opening(self, turn: Turn) -> Sequence[Message]:
        if not self._opening:
            self._opening = list(self._lesson(turn))
        return self._opening

    def _lesson(self, turn: Turn) -> Iterator[Message]:
        def banner(part: str, number: int) -> str:
            return self.prompts.render("example", part=part, number=number)

        shown = list(self._moves_to_show(turn))
        yield Message("user", f"{turn.instructions}\n\n{banner('study', len(shown))}")
        for number, moves in enumerate(shown, 1):
            yield Message("user", banner("begin", number))
            for text, status, action in moves:
                seen = {"text": text, "status": status, "has_picture": False, "feedback": ""}
                yield Message("user", self.prompts.render("observation", current=False, **seen))
                yield Message("assistant", action)
            yield Message("user", banner("end", number))
        yield Message("user", banner("play", len(shown)))

    def _moves_to_show(self, turn: Turn) -> Iterator[Sequence[Sequence[str]]]:
        options, game = self.options, self._materials["game"]
        fit = levels.fit_to_show(
            self._materials["demonstrations"], game, self._task, self._seed, turn.observation.text
        )
        if len(fit) < options.examples:
            other = "task" if game in levels.ONE_IDEA_A_TASK else "level"
            raise InputError(
                f"{self._task} with seed {self._seed} may be shown only demonstrations of another "
                f"{other}, and {_place(options)}/ has {len(fit)} of the {options.examples} needed. "
                + _mend(options, game, self._materials["has_expert"])
            )
        steps_left = options.example_messages // 2
        for demonstration in fit[: options.examples]:
            if moves := demonstration["moves"][:steps_left]:
                yield moves
            steps_left -= len(moves)


def _place(options: FewShotOptions) -> Path:
    try:
        place = Path(options.demonstrations).expanduser()
        place.exists()
    except (OSError, RuntimeError) as error:  # too long a name, or the home of an unknown user
        raise InputError(f"Bad few_shot option 'demonstrations': {error}") from None
    return place


def _mend(options: FewShotOptions, game: str, has_expert: bool) -> str:
    model = "baseline/expert" if has_expert else "PROVIDER/MODEL"
    return (
        f"Make some with `longplay run --model {model} --strategy naive --game {game} "
        f"--episodes {options.examples + 1} --runs {shlex.quote(str(_place(options)))}`, or name "
        "another folder in the plan: strategy_options: {few_shot: {demonstrations: FOLDER}}."
    )
