"""Random moves and runs to play them in, and ways to compare runs, for the property tests."""

import dataclasses
from dataclasses import replace

from longplay.games.balatro import engine
from longplay.games.balatro.engine import inventory
from longplay.games.balatro.engine.cards import FRONTS, RANKS, SUITS
from longplay.games.balatro.engine.streams import Streams

EVERY_DECK_AND_STAKE = [(deck, stake) for deck in engine.DECKS for stake in engine.STAKES]
JUNK = [
    None,
    True,
    -1,
    99,
    1.5,
    float("nan"),
    "0",
    [],
    [[0]],
    [0, 0],
    [0] * 9,
    {},
    {"a": 1},
    10**30,
]


def random_setup(dice):
    return {
        "money": dice.choice([0, 30, 500]),
        "levels": dice.choice([0, 20, 300, 10**14]),
        "jokers": dice.sample(sorted(engine.JOKERS), dice.randrange(6)),
        "consumables": dice.sample(sorted(engine.CONSUMABLES), dice.randrange(3)),
    }


def random_action(run, dice):
    """An action that is often legal, and now and then nonsense."""
    method = dice.choice(engine.methods(run) if dice.random() < 0.9 else list(engine.METHODS))
    rows = {"hand": run.hand, "jokers": run.jokers, "consumables": run.consumables}
    row = dice.choice(list(rows))
    cards = dice.sample(range(len(run.hand)), min(len(run.hand), dice.choice([1, 1, 2, 3, 5, 5])))
    index = dice.choice([0, 0, 1, 1, 2, 4])
    params = {
        "play": {"cards": cards},
        "discard": {"cards": cards},
        "buy": {dice.choice(["card", "voucher", "pack"]): index},
        "sell": {dice.choice(["joker", "consumable"]): index},
        "use": {"consumable": index, "cards": cards},
        "pack": {"card": index, "targets": cards} if dice.random() < 0.9 else {"skip": True},
        "rearrange": {row: dice.sample(range(len(rows[row])), len(rows[row]))},
    }.get(method, {})
    if params and dice.random() < 0.1:
        params[dice.choice(list(params))] = dice.choice(JUNK)
    return method, params if dice.random() < 0.98 else dice.choice(JUNK)


def random_cheat(dice):
    if dice.random() < 0.2:
        name = dice.choice(["money", "chips", "ante", "round", "hands", "discards", "shop"])
        return "set", {name: dice.choice([0, 1, 7, 8, 16, 38, 39, 400, 10**14, True, -1])}
    pools = [engine.JOKERS, engine.CONSUMABLES, engine.VOUCHERS, engine.BOOSTERS, FRONTS]
    marks = {
        "edition": dice.choice(list(engine.EDITIONS)).upper(),
        "seal": dice.choice(list(engine.SEALS)).upper(),
        "enhancement": dice.choice(list(engine.ENHANCEMENTS)).upper(),
        "eternal": True,
        "perishable": 1,
        "rental": True,
    }
    params = dict(dice.sample(sorted(marks.items()), dice.randrange(2)))
    return "add", {"key": dice.choice(sorted(dice.choice(pools))), **params}


def everything(run):
    """All that a run holds, random streams included, as a value that later moves cannot change."""

    def frozen(value):
        if isinstance(value, engine.Item):
            return value.key, dict(vars(value))
        if isinstance(value, Streams):
            return repr(value.states)
        if isinstance(value, (list, tuple)):
            return [entry if type(entry) is engine.Card else frozen(entry) for entry in value]
        return value.copy() if isinstance(value, (dict, set)) else value

    return {field.name: frozen(getattr(run, field.name)) for field in dataclasses.fields(run)}


def with_other_secrets(run, dice):
    """A run that a player cannot tell from this one."""
    twin = run.copy()
    twin.streams = Streams(str(dice.randrange(10**8)))
    rows = [twin.pile, twin.hand, twin.discarded]
    unseen = [
        (row, place)
        for row in rows
        for place, card in enumerate(row)
        if row is twin.pile or card.id in run.face_down
    ]
    cards = [row[place] for row, place in unseen]
    dice.shuffle(cards)
    for (row, place), card in zip(unseen, cards, strict=True):
        row[place] = card
    twin.face_down = frozenset(row[place].id for row, place in unseen if row is not twin.pile)
    for row in rows:
        row[:] = [
            card
            if card.rank
            else replace(card, suit=dice.choice(SUITS), printed=dice.choice(RANKS))
            for card in row
        ]
    slots = [slot for slot, joker in enumerate(twin.jokers) if joker.id in run.face_down]
    jokers = dice.sample([twin.jokers[slot] for slot in slots], len(slots))
    for slot, joker in zip(slots, jokers, strict=True):
        twin.jokers[slot] = joker
        twin.face_down |= {joker.id}
    inventory.refresh(twin)
    return twin


def facing(boss, seed, **setup):
    """A run that has just selected a certain boss."""
    run = engine.new_run(seed, setup=setup)
    run.outcomes, run.boss = ("SKIPPED", "SKIPPED"), engine.BLINDS[boss]
    engine.apply(run, "select")
    return run
