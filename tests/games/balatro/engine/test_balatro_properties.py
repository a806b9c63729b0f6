"""Random legal and illegal actions, on every deck and stake."""

import json
import random

import pytest

from longplay.games.balatro import engine
from tests.games.balatro.engine.chance import (
    EVERY_DECK_AND_STAKE,
    everything,
    random_action,
    random_cheat,
    random_setup,
)
from tests.games.balatro.engine.notation import snapshot


def check_play(seed, deck, stake, tries):
    dice = random.Random(seed)
    setup = random_setup(dice)
    cheating = dice.random() < 0.5
    run, played = engine.new_run(seed, deck, stake, setup), []
    for _ in range(tries):
        if run.phase == engine.GAME_OVER:
            break
        is_cheat = cheating and dice.random() < 0.2
        door = engine.cheat if is_cheat else engine.apply
        method, params = random_cheat(dice) if is_cheat else random_action(run, dice)
        before, original, run = everything(run), run, run.copy()
        foretold = None if is_cheat else engine.refusal(run, method, params)
        score = engine.preview(run, params["cards"]) if method == "play" and not foretold else None
        try:
            door(run, method, params)
        except engine.RefusalError as error:
            refused = error.args
        else:
            refused = None
        assert everything(original) == before, "a copy is independent"
        assert is_cheat or refused == (foretold and foretold.args)
        if refused:
            assert everything(run) == before, "a refusal changes nothing"
            continue
        played.append((door, method, params))
        assert score is None or score.total == run.last_score.total
        ids = [thing.id for thing in [*run.owned_cards(), *run.jokers, *run.consumables]]
        assert len(set(ids)) == len(ids)
        assert run.phase != engine.SELECTING_HAND or run.hand, "there is always a card to play"
        if dice.random() < 0.1:
            json.dumps([engine.game_state(run), engine.visible_state(run)], allow_nan=False)

    again = engine.new_run(seed, deck, stake, setup)
    for door, method, params in played:
        door(again, method, params)
    assert engine.game_state(again) == engine.game_state(run)
    assert snapshot(again) == snapshot(run)
    assert everything(again)["streams"] == everything(run)["streams"]
    return len(played)


@pytest.mark.parametrize("tries", [40, pytest.param(250, marks=pytest.mark.slow)])
def test_random_play(tries):
    played = sum(
        check_play(f"{tries}X{number}", deck, stake, tries)
        for number, (deck, stake) in enumerate(EVERY_DECK_AND_STAKE)
    )
    assert played > 12 * len(EVERY_DECK_AND_STAKE)


@pytest.mark.parametrize("seed", ["7LB2WVPK", "XEQH7CP9"])
def test_seeds_with_degenerate_streams(seed):
    assert check_play(seed, "ERRATIC", "GOLD", 150) > 5


def test_an_endless_run_goes_past_the_largest_double():
    jokers = ["j_chicot", "j_splash", *["j_cavendish", "j_triboulet", "j_selzer", "j_dusk"] * 2]
    run = engine.new_run("ENDLESS", setup={"jokers": jokers})
    dice = random.Random(1)
    while run.ante < 45:
        if run.phase == engine.SELECTING_HAND:
            run.chips = run.target
        method, params = random_action(run, dice)
        if method != "use" and not engine.refusal(run, method, params):
            engine.apply(run, method, params)
    assert run.won
    json.dumps(engine.visible_state(run), allow_nan=False)
