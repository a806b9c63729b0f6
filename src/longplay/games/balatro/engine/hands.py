"""The twelve poker hands, and which of them some cards make."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from longplay.games.balatro.engine.cards import ACE, Card, hand_order

if TYPE_CHECKING:
    from longplay.games.balatro.engine.run import Run

FLUSH_FIVE = "Flush Five"
FLUSH_HOUSE = "Flush House"
FIVE_OF_A_KIND = "Five of a Kind"
STRAIGHT_FLUSH = "Straight Flush"
FOUR_OF_A_KIND = "Four of a Kind"
FULL_HOUSE = "Full House"
FLUSH = "Flush"
STRAIGHT = "Straight"
THREE_OF_A_KIND = "Three of a Kind"
TWO_PAIR = "Two Pair"
PAIR = "Pair"
HIGH_CARD = "High Card"


class HandType(NamedTuple):
    chips: int
    mult: int
    chips_per_level: int
    mult_per_level: int
    planet: str
    # Five cards, of which those after the bar do not score.
    example: str
    # A secret hand is not on view until it has been played.
    secret: bool = False

    def at(self, level: int) -> tuple[int, int]:
        """The chips and the mult at a level."""
        steps = level - 1
        return self.chips + steps * self.chips_per_level, self.mult + steps * self.mult_per_level


# Best first.
HANDS = {
    FLUSH_FIVE: HandType(160, 16, 50, 3, "c_eris", "H_8 H_8 H_8 H_8 H_8", secret=True),
    FLUSH_HOUSE: HandType(140, 14, 40, 4, "c_ceres", "C_Q C_Q C_Q C_5 C_5", secret=True),
    FIVE_OF_A_KIND: HandType(120, 12, 35, 3, "c_planet_x", "S_6 S_6 H_6 C_6 D_6", secret=True),
    STRAIGHT_FLUSH: HandType(100, 8, 40, 4, "c_neptune", "D_9 D_8 D_7 D_6 D_5"),
    FOUR_OF_A_KIND: HandType(60, 7, 30, 3, "c_mars", "S_7 H_7 C_7 D_7 | S_2"),
    FULL_HOUSE: HandType(40, 4, 25, 2, "c_earth", "S_9 H_9 D_9 H_4 C_4"),
    FLUSH: HandType(35, 4, 15, 2, "c_jupiter", "C_K C_J C_8 C_6 C_2"),
    STRAIGHT: HandType(30, 4, 30, 3, "c_saturn", "H_8 S_7 S_6 D_5 C_4"),
    THREE_OF_A_KIND: HandType(30, 3, 20, 2, "c_venus", "S_Q H_Q D_Q | C_8 H_3"),
    TWO_PAIR: HandType(20, 2, 20, 1, "c_uranus", "S_J D_J H_6 C_6 | D_2"),
    PAIR: HandType(10, 2, 15, 1, "c_mercury", "H_T C_T | S_7 D_4 S_3"),
    HIGH_CARD: HandType(5, 1, 10, 1, "c_pluto", "D_K | S_T H_7 C_5 H_2"),
}

# The game picks a random hand by walking a Lua table, whose order differs between builds.
# This is the order in BalatroBench's published run.
TABLE_ORDER = (*list(HANDS)[7:], *list(HANDS)[:7])


def detect(run: "Run", cards: Sequence[Card]) -> tuple[str, frozenset[str], list[Card]]:
    """The best hand that `cards` make, all the hands that they contain, and the cards to score."""
    passives = run.passives
    need = 4 if passives.four_fingers else 5
    flush = _flush(run, cards, need) if len(cards) >= need else ()
    hand, contains, places = _by_ranks(
        tuple([card.rank for card in cards]), flush, need, 2 if passives.shortcut else 1
    )
    if passives.splash:
        return hand, contains, list(cards)
    if hand == HIGH_CARD:
        best = min(cards, key=hand_order)
        return hand, contains, [card for card in cards if card is best or not card.rank]
    return hand, contains, [cards[place] for place in places]


def _flush(run: "Run", cards: Sequence[Card], need: int) -> tuple[int, ...]:
    """The places of the cards that make a flush."""
    masks = [run.flush_suits(card) if card.enhancement else card.suits for card in cards]
    return _flush_places(tuple(masks), need, *run.suit_bits.values())


@functools.lru_cache(maxsize=4096)
def _flush_places(masks: tuple[int, ...], need: int, *suits: int) -> tuple[int, ...]:
    for suit in (suits[3], suits[2], suits[1], suits[0]):  # D, C, H, S
        places = tuple(place for place, mask in enumerate(masks) if mask & suit)
        if len(places) >= need:
            return places
    return ()


@functools.lru_cache(maxsize=16384)
def _by_ranks(
    ranks: tuple[int, ...], flush: tuple[int, ...], need: int, step: int
) -> tuple[str, frozenset[str], tuple[int, ...]]:
    distinct = set(ranks) - {0}
    grouped = [place for place, rank in enumerate(ranks) if rank and ranks.count(rank) > 1]
    most, second, *_ = *sorted(map(ranks.count, distinct), reverse=True), 0, 0
    run = _straight(distinct, need, step) if len(distinct) >= need else []
    straight = [place for place, rank in enumerate(ranks) if rank in run]
    house = most == 3 and second == 2
    contained = {
        FLUSH_FIVE: most == 5 and flush,
        FLUSH_HOUSE: house and flush,
        FIVE_OF_A_KIND: most == 5,
        STRAIGHT_FLUSH: straight and flush,
        FOUR_OF_A_KIND: most >= 4,
        FULL_HOUSE: house,
        FLUSH: flush,
        STRAIGHT: straight,
        THREE_OF_A_KIND: most >= 3,
        TWO_PAIR: second >= 2,
        PAIR: most >= 2,
        HIGH_CARD: True,
    }
    hands = tuple([hand for hand, holds in contained.items() if holds])
    ungrouped = {STRAIGHT_FLUSH: [*straight, *flush], FLUSH: [*flush], STRAIGHT: straight}
    places = ungrouped.get(hands[0], grouped)
    scoring = tuple([place for place, rank in enumerate(ranks) if place in places or not rank])
    return hands[0], _as_set(hands), scoring


@functools.cache
def _as_set(hands: tuple[str, ...]) -> frozenset[str]:
    return frozenset(hands)


def _straight(ranks: set[int], need: int, step: int) -> list[int]:
    """The ranks of a run of at least `need`, whose neighbours are at most `step` apart."""
    run: list[int] = []
    for rank in [1] * (ACE in ranks) + sorted(ranks):
        if run and rank - run[-1] > step:
            if len(run) >= need:
                break
            run = []
        run.append(rank)
    return [ACE if rank == 1 else rank for rank in run] if len(run) >= need else []
