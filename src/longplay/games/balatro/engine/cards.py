"""Playing cards, and the marks that they can carry."""

from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

JACK, QUEEN, KING, ACE = 11, 12, 13, 14
RANKS = tuple(range(2, 15))
RANK_LETTERS = dict(zip(RANKS, "23456789TJQKA", strict=True))
RANK_OF_LETTER = {letter: rank for rank, letter in RANK_LETTERS.items()}
RANK_NAMES = {rank: str(rank) for rank in RANKS} | {11: "Jack", 12: "Queen", 13: "King", 14: "Ace"}
RANK_CHIPS = {rank: min(rank, 10) for rank in RANKS} | {ACE: 11}

SUITS = ("S", "H", "C", "D")
SUIT_NAMES = {"S": "Spades", "H": "Hearts", "C": "Clubs", "D": "Diamonds"}
# Sets of suits are bit masks. Under Smeared Joker a suit stands for its whole colour.
SUIT_BITS = {"S": 1, "H": 2, "C": 4, "D": 8}
COLOUR_BITS = {"S": 5, "H": 10, "C": 5, "D": 10}
EVERY_SUIT = 15

# The keys of the 52 cards, in the order in which the game draws from them.
FRONTS = tuple(sorted(f"{suit}_{letter}" for suit in SUITS for letter in RANK_OF_LETTER))

# In pool order.
ENHANCEMENTS = {
    "bonus": "+30 chips when scored",
    "mult": "+4 mult when scored",
    "wild": "counts as every suit",
    "glass": "x2 mult when scored, then a 1 in 4 chance to break",
    "steel": "x1.5 mult while held in hand",
    "stone": "no rank or suit, always scores, 50 chips",
    "gold": "$3 if held in hand when the round ends",
    "lucky": "when scored, a 1 in 5 chance of +20 mult and a 1 in 15 chance of $20",
}
EDITIONS = {
    "foil": "+50 chips",
    "holo": "+10 mult",
    "polychrome": "x1.5 mult",
    "negative": "takes up no slot",
}
EDITION_PRICES = {"": 0, "foil": 2, "holo": 3, "polychrome": 5, "negative": 5}
SEALS = {
    "red": "triggers twice, scored or held",
    "blue": "creates the Planet of the last played hand if held when the round ends",
    "gold": "$3 when scored",
    "purple": "creates a Tarot when discarded",
}
STICKERS = {
    "eternal": "cannot be sold or destroyed",
    "perishable": "is debuffed for good when its rounds run out",
    "rental": "costs $3 at the end of each round",
}


@dataclass(frozen=True, slots=True, eq=False)
class Card:
    """A playing card. A change makes a new record with the same id, so runs can share cards."""

    id: int
    # What is printed on it. A stone card keeps its front underneath.
    suit: str
    printed: int
    # The suit that it was made with, which breaks ties when the hand is sorted. Copies have none.
    birth: str = ""
    enhancement: str = ""
    edition: str = ""
    seal: str = ""
    bonus: int = 0

    key: str = field(init=False)
    # The rank and the suits that the rules see: none for a stone card, every suit for a wild one.
    rank: int = field(init=False)
    suits: int = field(init=False)
    chips: int = field(init=False)
    order: tuple[int, ...] = field(init=False, repr=False)
    text: str = field(init=False, repr=False)
    # Where `state.py` keeps the card's JSON.
    cache: dict[str, Any] = field(init=False, repr=False, default_factory=dict)

    def __post_init__(self) -> None:
        stone = self.enhancement == "stone"
        suit = SUITS.index(self.suit)
        birth = SUITS.index(self.birth) if self.birth else len(SUITS)
        if stone:
            rank, suits, chips = 0, 0, 50
            order = (1, -suit, -self.printed, -birth, self.id)
        else:
            rank, chips = self.printed, RANK_CHIPS[self.printed]
            suits = EVERY_SUIT if self.enhancement == "wild" else SUIT_BITS[self.suit]
            order = (0, -rank, suit, birth, self.id)
        fix = object.__setattr__
        fix(self, "key", f"{self.suit}_{RANK_LETTERS[self.printed]}")
        fix(self, "rank", rank)
        fix(self, "suits", suits)
        fix(self, "chips", chips + self.bonus + (30 if self.enhancement == "bonus" else 0))
        fix(self, "order", order)
        fix(self, "text", self._text(chips))

    @property
    def name(self) -> str:
        if self.enhancement == "stone":
            return "Stone Card"
        return f"{RANK_NAMES[self.printed]} of {SUIT_NAMES[self.suit]}"

    def _text(self, chips: int) -> str:
        parts = [f"+{chips} chips."] if self.rank else []
        if self.bonus:
            parts.append(f"+{self.bonus} extra chips.")
        if self.enhancement:
            parts.append(f"{self.enhancement.title()}: {ENHANCEMENTS[self.enhancement]}.")
        if self.edition:
            parts.append(f"{self.edition.title()}: {EDITIONS[self.edition]}.")
        if self.seal:
            parts.append(f"{self.seal.title()} seal: {SEALS[self.seal]}.")
        return " ".join(parts)


hand_order = attrgetter("order")


def card_of(
    number: int, front: str, enhancement: str = "", edition: str = "", seal: str = ""
) -> Card:
    """A newly made card with the id `number` and a front such as `H_K`."""
    return Card(number, front[0], RANK_OF_LETTER[front[2]], front[0], enhancement, edition, seal)
