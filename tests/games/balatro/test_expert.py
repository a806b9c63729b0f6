import copy
import json
import random
import statistics

import pytest

from longplay.games.balatro import engine
from longplay.games.balatro.expert import choose
from tests.games.balatro.engine.chance import (
    EVERY_DECK_AND_STAKE,
    facing,
    random_setup,
    with_other_secrets,
)
from tests.games.balatro.engine.notation import table
from tests.support.golden import reference_path

# No round and shop of a player who gets on with it take this many moves.
MOST_MOVES_A_ROUND = 150


def as_live(run):
    return engine.mask(engine.game_state(run))


def play_out(run, last_round=99, see=engine.visible_state):
    """An illegal move raises, and a loop fails."""
    moves = 0
    while run.phase != engine.GAME_OVER and not run.won and run.round <= last_round:
        before = run.round
        engine.apply(run, *choose(see(run)))
        moves = moves + 1 if run.round == before else 0
        assert moves < MOST_MOVES_A_ROUND
    return run


@pytest.mark.parametrize("seeds", [3, pytest.param(20, marks=pytest.mark.slow)])
def test_it_averages_round_12(seeds):
    runs = [play_out(engine.new_run(str(seed))) for seed in range(1, seeds + 1)]
    assert statistics.mean(run.round for run in runs) >= 12


@pytest.mark.parametrize(("every", "rounds"), [(13, 3), pytest.param(1, 4, marks=pytest.mark.slow)])
def test_its_moves_are_legal_on_every_deck_and_stake(every, rounds):
    for number, (deck, stake) in list(enumerate(EVERY_DECK_AND_STAKE))[::every]:
        run = engine.new_run(f"E{number}", deck, stake, random_setup(random.Random(number)))
        assert play_out(run, rounds, as_live if number % 2 else engine.visible_state).round >= 1


@pytest.mark.parametrize("boss", [key for key, blind in engine.BLINDS.items() if blind.is_boss])
def test_it_ignores_what_is_hidden_under_every_boss(boss):
    dice = random.Random(boss)
    jokers = ["j_marble", "j_misprint", "j_blueprint", "j_cavendish"]
    run = facing(boss, "HIDDEN", jokers=jokers, consumables=["c_wheel_of_fortune", "c_aura"])
    run.target *= 30
    while run.phase == engine.SELECTING_HAND:
        action = choose(engine.visible_state(run))
        if run.forced is None:
            assert choose(engine.visible_state(with_other_secrets(run, dice))) == action
        engine.apply(run, *action)


def test_it_plays_a_winning_hand_and_leaves_the_state_alone():
    run = table("S_A, H_K, S_Q, S_9, D_9, S_5, C_3, S_2")
    run.target = 280
    state = engine.visible_state(run)
    kept = copy.deepcopy(state)
    assert choose(state) == ("play", {"cards": [0, 2, 3, 5, 7]})
    assert state == kept


def test_it_draws_to_a_flush():
    run = table("S_A, H_K, S_Q, S_9, D_8, H_6, C_3, S_2")
    run.target = 300
    assert choose(engine.visible_state(run)) == ("discard", {"cards": [1, 4, 5, 6]})


def test_it_sells_one_joker_to_the_leaf_and_no_more():
    run = facing("bl_final_leaf", "A", jokers=["j_cavendish", "j_joker"])
    engine.apply(run, *choose(as_live(run)))
    assert [joker.key for joker in run.jokers] == ["j_cavendish"]
    assert choose(as_live(run)).method != "sell"


def test_it_reads_a_real_games_state():
    path = reference_path("data/balatrollm/gamestates/v1-ante8-boss.json")
    state = json.loads(path.read_text(encoding="utf-8"))
    assert choose(engine.mask(state)) == ("sell", {"joker": 0})
