"""The reference data's way of writing cards and states, which the tests use for their own too."""

import gzip
import json
from dataclasses import replace

from longplay.games.balatro import engine
from longplay.games.balatro.engine import blinds, inventory, prices
from longplay.games.balatro.engine.cards import card_of
from longplay.games.balatro.engine.joker import Joker
from tests.support.golden import reference_path


def records(name, every=1):
    path = reference_path(f"balatro/golden/{name}.jsonl.gz")
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return map(json.loads, file.readlines()[::every])


def written(run, thing, *, marks=False, owned=False, offered=False):
    parts = [thing.key.rsplit("_", 1)[0] if thing.key.startswith("p_") else thing.key]
    is_card, is_joker = isinstance(thing, engine.Card), isinstance(thing, Joker)
    if is_card and thing.enhancement:
        parts.append(f"m_{thing.enhancement}")
    if thing.edition:
        parts.append(f"e_{thing.edition}")
    if is_card:
        parts += [f"seal={thing.seal}"] * bool(thing.seal)
        parts += [f"bonus={thing.bonus}"] * bool(thing.bonus)
    if is_joker:
        parts += ["eternal"] * thing.eternal
        parts += [f"perishable={thing.perishable}"] * (thing.perishable is not None)
        parts += ["rental"] * thing.rental
    if marks:
        parts += ["debuff"] * (run.debuffed(thing) if is_card else thing.debuffed)
        parts += ["hidden"] * (thing.id in run.face_down)
        parts += ["forced"] * (thing.id == run.forced)
    if thing.key == "j_todo_list":
        parts.append(f"hand={thing.hand.replace(' ', '_')}")
    if owned and is_joker and thing.counter is not None:
        parts.append(f"n={round(thing.counter, 2):g}")
    if owned:
        parts.append(f"sell={prices.sell_value(run, thing)}")
    if offered:
        parts.append(f"cost={prices.charge(run, thing)}")
    return " ".join(parts)


def snapshot(run, *, with_pile=True):
    def row(things, **how):
        return [written(run, thing, **how) for thing in things]

    state = {
        "phase": run.phase,
        "ante": run.ante,
        "round": run.round,
        "chips": run.chips,
        "won": run.won,
    }
    if run.phase == engine.GAME_OVER:
        return state
    state |= {
        "money": run.money,
        "hands_left": run.hands_left,
        "discards_left": run.discards_left,
        "hand_size": run.hand_size,
        "joker_slots": run.joker_slots,
        "consumable_slots": run.consumable_slots,
        "hand": row(run.hand, marks=True),
        "jokers": row(run.jokers, marks=True, owned=True),
        "consumables": row(run.consumables, owned=True),
        "deck_count": len(run.pile),
        "tags": [tag.key for tag in run.tags],
        "vouchers": sorted(run.vouchers),
        "levels": list(run.levels.values()),
    }
    if run.phase != engine.ROUND_EVAL:
        state["blind"] = ("SMALL", "BIG", "BOSS")[len(run.outcomes)]
        state["boss"] = run.boss.key
        state["skip_tags"] = [tag.key for tag in run.skip_tags]
    if run.phase == engine.BLIND_SELECT:
        state["target"] = blinds.target_of(run, blinds.on_deck(run), run.ante)
    if run.phase == engine.SELECTING_HAND:
        state["target"] = run.target
    if run.phase == engine.SHOP:
        state["shop"] = row(run.shop, offered=True)
        state["shop_vouchers"] = row(run.shop_vouchers, offered=True)
        state["shop_packs"] = row(run.shop_packs, offered=True)
        state["reroll_cost"] = run.reroll_cost
    if run.phase == engine.PACK:
        state["pack"] = row(run.pack)
        state["picks_left"] = run.picks_left
    if with_pile:
        state["draw_pile"] = row(reversed(run.pile))
    return state


def parse(run, text):
    """A new playing card or joker, from a string such as `H_K m_glass` or `j_runner n=30`."""
    key, *parts = text.split()
    fields = {}
    for part in parts:
        name, _, value = part.partition("=")
        if name[:2] in ("m_", "e_"):
            fields["enhancement" if name[0] == "m" else "edition"] = name[2:]
        elif name in ("bonus", "perishable", "n"):
            fields[name] = json.loads(value)
        else:
            fields[name] = value.replace("_", " ") or True
    if key not in engine.JOKERS:
        return replace(card_of(run.new_id(), key), **fields)
    joker = inventory.make(run, engine.JOKERS[key])
    vars(joker).update(fields)
    return joker


def table(hand, jokers=(), *, blind="bl_small", seed="TABLE", deck="RED", **setup):
    """A run in its first round, with exactly this hand and these jokers, and a target far off."""
    run = engine.new_run(seed, deck, "WHITE", setup)
    engine.apply(run, "select")
    run.blind = run.rule = engine.BLINDS[blind]
    run.target = 1e300
    run.hand = [parse(run, text) for text in (hand.split(", ") if isinstance(hand, str) else hand)]
    for text in jokers:
        inventory.gain(run, parse(run, text))
    return run
