"""The 150 jokers, one small class each, grouped by what they mainly do."""

from longplay.games.balatro.engine.jokers import (  # noqa: F401
    by_card,
    by_hand,
    by_run,
    fading,
    growing,
    makers,
    money,
    repeaters,
    rule_changers,
)
