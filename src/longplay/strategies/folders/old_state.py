"""Today's BalatroBot state in the shape of version 0.7, which the old dialect's templates read."""

from collections.abc import Mapping
from typing import Any

from longplay.strategies.folders.states import (
    BLIND_SELECT,
    HAND,
    ROUND_EVAL,
    SHOP,
    State,
    mapping,
)

Json = dict[str, Any]

_NUMBERS = {HAND: 1, SHOP: 5, BLIND_SELECT: 7, ROUND_EVAL: 8}
_STAKES = ("WHITE", "RED", "GREEN", "BLACK", "BLUE", "PURPLE", "ORANGE", "GOLD")
_AREAS = {
    "hand": "hand",
    "jokers": "jokers",
    "consumables": "consumables",
    "shop": "shop_jokers",
    "vouchers": "shop_vouchers",
    "packs": "shop_booster",
}
_SUITS = {"S": "Spades", "H": "Hearts", "C": "Clubs", "D": "Diamonds"}
_RANKS = "23456789TJQKA"
_RANK_NAMES = {"T": "10", "J": "Jack", "Q": "Queen", "K": "King", "A": "Ace"}
_EDITION_EFFECTS: dict[str, Json] = {
    "foil": {"chips": 50},
    "holo": {"mult": 10},
    "polychrome": {"x_mult": 1.5},
}
# The chips and mult that a level adds.
_GAINS = {
    "Flush Five": (50, 3),
    "Flush House": (40, 4),
    "Five of a Kind": (35, 3),
    "Straight Flush": (40, 4),
    "Four of a Kind": (30, 3),
    "Full House": (25, 2),
    "Flush": (15, 2),
    "Straight": (30, 3),
    "Three of a Kind": (20, 2),
    "Two Pair": (20, 1),
    "Pair": (15, 1),
    "High Card": (10, 1),
}
_ALWAYS_EMPTY = (
    "bosses_used",
    "previous_round",
    "probabilities",
    "pseudorandom",
    "round_bonus",
    "round_scores",
    "shop",
    "starting_params",
)


def old_state(state: State) -> Json:
    """It shows no more than `state` does. What cannot be told from that is left out."""
    blinds = {place: _blind(place, blind) for place, blind in state["blinds"].items()}
    areas = {old: _area(new, state[new]) for new, old in _AREAS.items() if new in state}
    return {"state": _NUMBERS[state["state"]], "game": _game(state), "blinds": blinds, **areas}


def _game(state: State) -> Json:
    counts = {key: value for key, value in state["round"].items() if key != "chips"}
    vouchers = mapping(state.get("used_vouchers"))

    def by_voucher(usual: float, **values: float) -> float:
        return next((value for key, value in values.items() if f"v_{key}" in vouchers), usual)

    jokers = [card["key"] for card in state["jokers"]["cards"] if "debuff" not in card["state"]]
    free_rerolls = 0 if counts.get("reroll_cost") else jokers.count("j_chaos")
    game = {
        "round": state["round_num"],
        "round_resets": {"ante": state["ante_num"]},
        "dollars": state["money"],
        "won": state["won"],
        "chips": state["round"].get("chips", 0),
        "current_round": {**counts, "free_rerolls": free_rerolls, "voucher": []},
        "selected_back": {"name": f"{state['deck'].title()} Deck"},
        "stake": _STAKES.index(state["stake"]) + 1,
        "hands": {name: _hand(name, hand) for name, hand in state["hands"].items()},
        "used_vouchers": dict.fromkeys(vouchers, True) or [],
        "blind_on_deck": _on_deck(state),
        "bankrupt_at": -20 * jokers.count("j_credit_card"),
        "base_reroll_cost": 5,
        "discount_percent": by_voucher(0, liquidation=50, clearance_sale=25),
        "inflation": 0,
        "interest_amount": 1 + jokers.count("j_to_the_moon"),
        "interest_cap": by_voucher(25, money_tree=100, seed_money=50),
        "planet_rate": by_voucher(4, planet_tycoon=32, planet_merchant=9.6),
        "tarot_rate": by_voucher(4, tarot_tycoon=32, tarot_merchant=9.6),
        "playing_card_rate": by_voucher(0, magic_trick=4),
        "seeded": True,
        "uncommon_mod": 1,
        "voucher_text": "",
        "win_ante": 8,
        "hands_played": sum(hand["played"] for hand in state["hands"].values()),
        "tags": [],
        **{key: [] for key in _ALWAYS_EMPTY},
    }
    if extras := state.get("extras"):
        game["tags"] = [{"key": tag["key"], "name": tag["name"]} for tag in extras["tags"]]
        game["skips"] = extras["skips"]
    return game


def _on_deck(state: State) -> str:
    """A beaten blind stays on deck until the next is offered."""
    places = ("boss", "big", "small")
    reached = (place for place in places if state["blinds"][place]["status"] != "UPCOMING")
    return next(reached, "small").title()


def _hand(name: str, hand: State) -> Json:
    (chips, mult), steps = _GAINS[name], hand["level"] - 1
    first = {"s_chips": hand["chips"] - steps * chips, "s_mult": hand["mult"] - steps * mult}
    return {**hand, **first, "l_chips": chips, "l_mult": mult}


def _blind(place: str, blind: State) -> Json:
    kept = {key: value for key, value in blind.items() if key != "type"}
    name = blind["name"] if place == "boss" else place.title()
    return {**kept, "name": name, "status": blind["status"].title()}


def _area(name: str, area: State) -> Json:
    config = {"card_count": len(area["cards"]), "card_limit": area["limit"]}
    if name == "hand":
        config["highlighted_limit"] = area["highlighted_limit"]
    return {"config": config, "cards": [_card(name, card) for card in area["cards"]]}


def _card(area: str, card: State) -> Json:
    flags, marks, value = mapping(card["state"]), mapping(card["modifier"]), card["value"]
    old: Json = {
        "label": card["label"],
        "description": value["effect"],
        "highlighted": "highlight" in flags,
        "ability": {"set": card["set"].title()},
        "config": {},
    }
    if area != "packs":
        old |= {"facing": "back" if "hidden" in flags else "front", "debuff": "debuff" in flags}
    if area in ("hand", "jokers", "consumables"):
        old["sort_id"] = card["id"]
    is_playing_card = card["set"] in ("DEFAULT", "ENHANCED")
    enhancement = marks.get("enhancement", "") if is_playing_card else ""
    if area != "hand":
        centre = f"m_{enhancement.lower()}" if enhancement else "c_base"
        old |= {"cost": card["cost"]["buy"], "sell_cost": card["cost"]["sell"]}
        old["config"]["center_key"] = centre if is_playing_card else card["key"]
    if enhancement:
        old["ability"] |= dict.fromkeys(("name", "effect"), f"{enhancement.title()} Card")
    elif is_playing_card:
        old["ability"] |= {"name": "Default Base", "effect": "Base"}
    elif area == "shop":
        old["ability"]["name"] = card["label"]
    if is_playing_card:
        base = _front(value.get("suit", ""), value.get("rank", ""))
        printed = {key: base[key] for key in ("name", "suit", "value")}
        old["base"] = base
        old["config"] |= {"card_key": card["key"], "card": printed}
    return old | _marks(marks)


def _front(suit: str, rank: str) -> Json:
    """Blank for a stone card or one that is face down."""
    name, number = _RANK_NAMES.get(rank, rank), _RANKS.index(rank) + 2 if rank else 0
    return {
        "name": f"{name} of {_SUITS[suit]}" if rank else "",
        "suit": _SUITS.get(suit, ""),
        "value": name,
        "original_value": name,
        "id": number,
        "nominal": 11 if rank == "A" else min(number, 10),
    }


def _marks(marks: Mapping[str, Any]) -> Json:
    old: Json = {}
    if kind := marks.get("edition", "").lower():
        effect = _EDITION_EFFECTS.get(kind, {})
        old["edition"] = {"type": kind, "key": f"e_{kind}", kind: True, **effect}
    if seal := marks.get("seal"):
        old["seal"] = seal.title()
    return old
