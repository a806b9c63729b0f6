"""The state in BalatroBot's form, and what a player may see of it."""

import copy
import json
import random

import pytest

from longplay.games.balatro import engine
from tests.games.balatro.engine.chance import facing, with_other_secrets
from tests.games.balatro.engine.notation import table
from tests.support.golden import reference_path


def test_the_state_has_the_shape_of_a_real_one():
    path = reference_path("data/balatrollm/gamestates/v1-ante8-boss.json")
    real = json.loads(path.read_text(encoding="utf-8"))
    run = facing("bl_final_leaf", "A", jokers=["j_constellation"])
    run.shops_opened, run.vouchers = 1, ("v_grabber",)
    ours = engine.game_state(run)

    def shape(value):
        if isinstance(value, dict):
            return {key: shape(entry) for key, entry in value.items() if key != "used_vouchers"}
        return [shape(value[0])] if value and isinstance(value, list) else type(value)

    assert shape(ours) == shape(real) | {"seed": str}
    for name, hand in real["hands"].items():
        assert engine.HANDS[name].at(hand["level"]) == (hand["chips"], hand["mult"])
        assert ours["hands"][name]["order"] == hand["order"]
    assert ours["cards"]["cards"][0]["state"] == real["cards"]["cards"][0]["state"]


def test_cards_and_jokers():
    run = table(
        "H_K m_glass e_foil seal=red", ["j_runner n=45 e_holo perishable=3"], blind="bl_head"
    )
    run.forced = run.hand[0].id
    state = engine.game_state(run)
    card, joker = state["hand"]["cards"][0], state["jokers"]["cards"][0]
    assert (card["key"], card["set"], card["label"]) == ("H_K", "ENHANCED", "Glass Card")
    assert card["modifier"] == {"enhancement": "GLASS", "edition": "FOIL", "seal": "RED"}
    assert card["state"] == {"debuff": True, "highlight": True}
    assert joker["modifier"] == {"edition": "HOLO", "perishable": 3}
    assert (joker["state"], joker["cost"]) == ([], {"buy": 8, "sell": 4})
    assert "(Now +45 chips.)" in joker["value"]["effect"]
    assert state["used_vouchers"] == []
    assert state["cards"]["cards"][-1]["key"] == run.pile[-1].key


def test_a_cards_json_follows_the_run():
    run = table("H_K m_lucky e_polychrome")

    def card():
        return engine.game_state(run)["hand"]["cards"][0]

    assert "a 1 in 5" in card()["value"]["effect"]
    engine.cheat(run, "add", {"key": "j_oops"})
    assert "a 2 in 5" in card()["value"]["effect"]
    run.discount = 50
    assert card()["cost"] == {"buy": 3, "sell": 1}
    run.rule = engine.BLINDS["bl_plant"]
    assert card()["state"] == {"debuff": True}


def test_a_state_shares_nothing_with_later_ones():
    def empty(value):
        if isinstance(value, (dict, list)):
            for entry in list(value.values() if isinstance(value, dict) else value):
                empty(entry)
            value.clear()

    run = table("H_K m_glass, S_2", ["j_joker"])
    for read in (engine.game_state, engine.visible_state):
        kept = copy.deepcopy(read(run))
        empty(read(run))
        assert read(run) == kept


def test_the_blinds_statuses_through_an_ante():
    run = engine.new_run("OOOO155", setup={"levels": 99})
    seen = []
    for method in (
        "select",
        "play",
        "cash_out",
        "next_round",
        "skip",
        "select",
        "play",
        "cash_out",
    ):
        engine.apply(run, method, {"cards": [0]})
        blinds = engine.game_state(run)["blinds"].values()
        seen.append(" ".join(f"{blind['status'][:3]}{blind['score']}" for blind in blinds))
    assert seen == [
        "CUR300 UPC450 UPC600",
        "DEF300 UPC450 UPC600",
        "DEF300 UPC450 UPC600",
        "DEF300 SEL450 UPC600",
        "DEF300 SKI450 SEL600",
        "DEF300 SKI450 CUR600",
        "DEF300 SKI450 DEF600",
        "UPC800 UPC1200 UPC1600",
    ]


def test_extras():
    run = engine.new_run("OOOO155", setup={"levels": 9, "jokers": ["j_green_joker", "j_egg"]})
    for method in ("skip", "select", "play"):
        engine.apply(run, method, {"cards": [0]})
    extras = engine.visible_state(run)["extras"]
    assert [tag["name"] for tag in extras["tags"]] == ["Foil Tag"]
    assert extras["counters"] == [1, None]
    last = extras["last_hand"]
    assert (last["hand"], last["mult"], last["score"]) == ("High Card", 11, run.chips)
    assert extras["payout"][0] == {"source": "Big Blind", "dollars": 4}
    assert len(extras["full_deck"]) == 52


@pytest.mark.parametrize("boss", ["bl_house", "bl_mark", "bl_fish", "bl_wheel", "bl_final_acorn"])
def test_nothing_hidden_is_visible(boss):
    dice = random.Random(boss)
    jokers = ["j_marble", "j_marble", "j_blueprint", "j_runner", "j_oops", "j_swashbuckler"]
    hidden = 0
    for seed in "ABC":
        run = facing(boss, seed, jokers=jokers)
        engine.cheat(run, "add", {"key": "D_9", "enhancement": "STONE"})
        run.target = 1e9
        for method in ("discard", "play", "discard", "play"):
            twin = with_other_secrets(run, dice)
            assert engine.game_state(twin)["cards"] != engine.game_state(run)["cards"]
            assert json.dumps(engine.visible_state(twin)) == json.dumps(engine.visible_state(run))
            hidden += len(run.face_down)
            engine.apply(run, method, {"cards": [0, 1, 2]})
    assert hidden


def test_masking_leaves_the_state_alone_and_lists_face_down_cards_as_undrawn():
    state = engine.game_state(facing("bl_house", "A"))
    kept = copy.deepcopy(state)
    masked = engine.mask(state)
    assert state == kept
    assert "seed" not in masked
    assert {card["key"] for card in masked["hand"]["cards"]} == {""}
    assert (masked["cards"]["count"], len(masked["cards"]["cards"])) == (44, 52)
