"""A run as the JSON state of BalatroBot 1.x. Like BalatroBot's, it holds hidden things too.

Its encoding is kept: absent values and false flags are left out, and an empty object is `[]`.
"""

import sys
from collections.abc import Sequence
from typing import Any

from longplay.games.balatro.engine import blinds, tags
from longplay.games.balatro.engine.actions import MOST_CARDS
from longplay.games.balatro.engine.cards import RANK_LETTERS, Card
from longplay.games.balatro.engine.hands import HANDS
from longplay.games.balatro.engine.items import Item
from longplay.games.balatro.engine.joker import Joker
from longplay.games.balatro.engine.prices import charge, price, sell_value
from longplay.games.balatro.engine.run import BLIND_SELECT, GAME_OVER, PACK, SELECTING_HAND, Run
from longplay.games.balatro.engine.shop import PACK_SLOTS

Json = dict[str, Any]

DEBUFFED_TEXT = "Debuffed: it scores nothing and has no effect."
_ON_DECK = {BLIND_SELECT: "SELECT", SELECTING_HAND: "CURRENT", GAME_OVER: "CURRENT"}


def game_state(run: Run) -> Json:
    """A new JSON object, which shares nothing with the run or with earlier states."""
    owned = len(run.pile) + len(run.hand) + len(run.discarded)
    state = {
        "state": run.phase,
        "round_num": run.round,
        "ante_num": run.ante,
        "money": run.money,
        "won": run.won,
        "deck": run.deck.key,
        "stake": run.stake.key,
        "seed": run.seed,
        "used_vouchers": dict.fromkeys(run.vouchers, "") or [],
        "hands": _hands(run),
        "round": {
            "hands_left": run.hands_left,
            "hands_played": run.hands_played,
            "discards_left": run.discards_left,
            "discards_used": run.discards_used,
            "reroll_cost": run.reroll_cost,
            "chips": number(run.chips),
        },
        "blinds": {
            "small": _blind(run, 0, "SMALL", blinds.SMALL),
            "big": _blind(run, 1, "BIG", blinds.BIG),
            "boss": _blind(run, 2, "BOSS", run.boss),
        },
        "jokers": _row(run, run.jokers, run.joker_slots),
        "consumables": _row(run, run.consumables, run.consumable_slots),
        "hand": _area(_hand(run), run.hand_size, MOST_CARDS),
        "cards": _area(cards_json(run, run.pile, hidden=True), owned, MOST_CARDS),
    }
    if run.shops_opened:
        state["shop"] = _row(run, run.shop, run.shop_slots)
        state["vouchers"] = _row(run, run.shop_vouchers, max(1, len(run.shop_vouchers)))
        state["packs"] = _row(run, run.shop_packs, max(PACK_SLOTS, len(run.shop_packs)))
    if run.phase == PACK and run.booster:
        state["pack"] = _row(run, run.pack, run.booster.cards)
    return state


def number(value: float) -> int | float:
    """A double for JSON: whole where that is exact, and the largest double for infinity."""
    if value < 2**53 and value % 1 == 0:
        return int(value)
    return min(value, sys.float_info.max)


def describe(run: Run, thing: Card | Item) -> str:
    """What a card or an item does, in the project's own words, with its present values."""
    if isinstance(thing, Card):
        return DEBUFFED_TEXT if run.debuffed(thing) else run.with_odds(thing.text)
    if isinstance(thing, Joker) and thing.debuffed:
        return f"{DEBUFFED_TEXT} Otherwise: {thing.describe(run)}"
    return thing.describe(run)


def cards_json(run: Run, cards: Sequence[Card], *, hidden: bool) -> list[Json]:
    # Most of a state is plain playing cards, so they take a short cut.
    debuffs = run.rule.debuffs if run.rule.is_boss else None
    return [
        _card(run, card, hidden)
        if card.enhancement or card.edition or card.seal or (debuffs and debuffs(run, card))
        else {
            "id": card.id,
            "key": card.key,
            "set": "DEFAULT",
            "label": "Base Card",
            "value": {"effect": card.text, "suit": card.suit, "rank": RANK_LETTERS[card.printed]},
            "modifier": [],
            "state": {"hidden": True} if hidden else [],
            "cost": {"buy": 1, "sell": 1},
        }
        for card in cards
    ]


def _card(run: Run, card: Card, hidden: bool) -> Json:
    modifier, state = {}, {}
    if card.enhancement:
        modifier["enhancement"] = card.enhancement.upper()
    if card.edition:
        modifier["edition"] = card.edition.upper()
    if card.seal:
        modifier["seal"] = card.seal.upper()
    if run.debuffed(card):
        state["debuff"] = True
    text = DEBUFFED_TEXT if state else run.with_odds(card.text)
    if hidden:
        state["hidden"] = True
    cost = price(run, card) if card.edition else 1
    return {
        "id": card.id,
        "key": card.key,
        "set": "ENHANCED" if card.enhancement else "DEFAULT",
        "label": f"{card.enhancement.title()} Card" if card.enhancement else "Base Card",
        "value": {"effect": text, "suit": card.suit, "rank": RANK_LETTERS[card.printed]},
        "modifier": modifier or [],
        "state": state or [],
        "cost": {"buy": cost, "sell": cost // 2 or 1},
    }


def _hand(run: Run) -> list[Json]:
    cards = cards_json(run, run.hand, hidden=False)
    if run.face_down or run.forced is not None:
        for card in cards:
            if card["id"] in run.face_down:
                card["state"] = dict(card["state"], hidden=True)
            if card["id"] == run.forced:
                card["state"] = dict(card["state"], highlight=True)
    return cards


def _item(run: Run, item: Card | Item) -> Json:
    if isinstance(item, Card):
        offer = _card(run, item, hidden=False)
        offer["cost"]["buy"] = charge(run, item)
        return offer
    modifier: Json = {"edition": item.edition.upper()} if item.edition else {}
    state = {}
    if isinstance(item, Joker):
        if item.eternal:
            modifier["eternal"] = True
        if item.perishable:
            modifier["perishable"] = item.perishable
        if item.rental:
            modifier["rental"] = True
        if item.debuffed:
            state["debuff"] = True
        if item.id in run.face_down:
            state["hidden"] = True
    return {
        "id": item.id,
        "key": item.key,
        "set": item.kind.upper(),
        "label": item.name,
        "value": {"effect": describe(run, item) if state else item.describe(run)},
        "modifier": modifier or [],
        "state": state or [],
        "cost": {"buy": charge(run, item), "sell": sell_value(run, item)},
    }


def _row(run: Run, items: Sequence[Card | Item], limit: int) -> Json:
    return _area([_item(run, item) for item in items] if items else [], limit, 1)


def _area(cards: list[Json], limit: int, choosable: int) -> Json:
    return {"count": len(cards), "limit": limit, "highlighted_limit": choosable, "cards": cards}


def _example(text: str) -> list[list[Any]]:
    scoring, _, rest = text.partition("|")
    return [[key, True] for key in scoring.split()] + [[key, False] for key in rest.split()]


_HAND_ROWS = [
    (name, order, row, _example(row.example)) for order, (name, row) in enumerate(HANDS.items(), 1)
]


def _hands(run: Run) -> Json:
    hands = {}
    for name, order, row, (a, b, c, d, e) in _HAND_ROWS:
        level = run.levels[name]
        chips, mult = row.at(level)
        hands[name] = {
            "order": order,
            "level": level,
            "chips": chips,
            "mult": mult,
            "played": run.plays[name],
            "played_this_round": run.round_plays.get(name, 0),
            "example": [a.copy(), b.copy(), c.copy(), d.copy(), e.copy()],
        }
    return hands


def _blind(run: Run, place: int, kind: str, blind: blinds.Blind) -> Json:
    over = len(run.outcomes)
    if place < over:
        status = run.outcomes[place]
    else:
        phase = run.after_pack if run.phase == PACK else run.phase
        status = _ON_DECK.get(phase, "UPCOMING") if place == over else "UPCOMING"
    # Between the boss's fall and the cash-out the ante has risen, but these are still the old ones.
    ante = run.ante - 1 if over == 3 else run.ante
    target = run.target if status == "CURRENT" else blinds.target_of(run, blind, ante)
    tag = tags.skip_tag(run, place) if place < 2 else None
    return {
        "type": kind,
        "status": status,
        "name": blind.name,
        "score": number(target),
        "effect": blind.describe(run),
        "tag_name": tag.name if tag else "",
        "tag_effect": tag.describe(run) if tag else "",
    }
