"""Real positions of many kinds, on which to try a folder's templates."""

import functools
from collections.abc import Hashable, Sequence

from longplay.core.game import Game, Observation
from longplay.core.protocols import STANDARD
from longplay.strategies.folders.moves import plain_move
from longplay.strategies.folders.states import SHAPE, State, cards_in, mapping

_STEPS = 150
_AREAS = ("hand", "jokers", "consumables", "shop", "vouchers", "packs", "pack")


@functools.cache
def samples_of(cls: type[Game]) -> Sequence[tuple[State, Observation]]:
    """Each position of a short game in which something appears for the first time."""
    task, samples, seen = cls.tasks[0], [], set[Hashable]()
    with cls(task, cls.options_under(STANDARD, {}), cls.own_prompts()) as game:
        observation = game.reset(cls.default_seed(0))
        for _ in range(_STEPS):
            if (state := game.view(SHAPE)) is None:
                break
            if novelties := _features(state) - seen:
                seen |= novelties
                samples.append((state, observation))
            has_expert = task in cls.expert_tasks
            step = game.step(game.expert_action() if has_expert else plain_move(state).action)
            if step.done:
                break
            observation = step.observation
    return samples


def _features(state: State) -> set[Hashable]:
    features: set[Hashable] = {("vouchers", bool(state.get("used_vouchers")))}
    features.update((place, blind["status"]) for place, blind in state["blinds"].items())
    for area in _AREAS:
        cards = cards_in(state, area)
        features.add((area, bool(cards)))
        for card in cards:
            marks = (card["set"], *mapping(card["modifier"]), *mapping(card["state"]))
            features.update((area, mark) for mark in marks)
    return {(state["state"], feature) for feature in features}
