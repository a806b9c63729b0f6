"""The worth of a play: on positions worked out by hand, and against really playing every choice."""

import itertools
import random
import statistics
from dataclasses import replace

import pytest

import longplay
from longplay import Worth
from longplay.games.balatro import engine
from longplay.games.balatro.engine.streams import Streams
from longplay.games.balatro.judge import judge
from longplay.games.balatro.moves import read_move
from tests.games.balatro.engine.chance import everything, facing, with_other_secrets
from tests.games.balatro.engine.notation import table

BOSSES = sorted(key for key, blind in engine.BLINDS.items() if blind.is_boss)
CHANCY = ["j_misprint", "j_bloodstone", "j_space", "j_business", "j_reserved_parking", "j_bull"]
# Four hearts, and kings and nines in pairs. Two Pair is (20 + 38) x 2.
HAND = "S_K, H_K, H_9, C_9, H_5, H_2"


def position(hand, jokers=(), *, needed=1e9, face_down=(), **more):
    run = table(hand, jokers, **more)
    run.chips, run.target = 1000, 1000 + needed
    run.face_down = frozenset(run.hand[index].id for index in face_down)
    return run


def best_of(worth):
    return worth.best_points, read_move(worth.best_action).params["cards"]


def test_a_missed_clear_through_the_game():
    with longplay.make("balatro", setup={"levels": 3}) as game:
        game.reset("BBBBBBB")
        assert game.worth_of("play 0") is None
        game.step("select")
        hand = [card["key"] for card in game.state["hand"]["cards"]]
        assert hand == ["C_A", "C_Q", "D_J", "D_7", "C_6", "D_6", "S_5", "H_3"]
        worth = game.worth_of("play 1 0")
        assert worth == Worth(
            points=(35 + 11) * 4,
            best_points=(55 + 12) * 5,
            best_action='play {"cards": [4, 5]}',
            missed_goal=True,
            why="High Card for 184; Pair was sure to score the 300 that the blind needed",
        )
        for other in ["discard 0", "play 9", "play 0 0", "play", "play {", "", "sell joker 0"]:
            assert game.worth_of(other) is None
        assert game.worth_of(worth.best_action).reached_goal
        assert game.step(worth.best_action).reward == 1


def test_a_clear_with_fewer_points_is_no_miss():
    worth = judge(position(HAND, needed=60), [0, 1])
    assert (worth.points, *best_of(worth)) == (60, 116, [0, 1, 2, 3])
    assert (worth.reached_goal, worth.missed_goal) == (True, False)


@pytest.mark.parametrize(("needed", "missed"), [(61, True), (116, True), (117, False)])
def test_the_goal_is_what_is_still_needed(needed, missed):
    worth = judge(position(HAND, needed=needed), [0, 1])
    assert (worth.reached_goal, worth.missed_goal) == (False, missed)


def test_a_tie_goes_to_the_play_that_was_made():
    assert best_of(judge(position(HAND), [5, 3, 2, 1, 0])) == (116, [0, 1, 2, 3, 5])


@pytest.mark.parametrize(
    ("boss", "earlier", "points", "best"),
    [
        ("bl_psychic", {}, 0, (116, [0, 1, 2, 3, 4])),
        ("bl_eye", {"Two Pair": 1}, 60, (60, [0, 1])),
        ("bl_mouth", {"High Card": 1}, 0, (15, [0])),
        ("bl_head", {}, 40, ((20 + 10 + 9) * 2, [0, 1, 2, 3])),
        ("bl_flint", {}, 25, ((10 + 38) * 1, [0, 1, 2, 3])),
    ],
)
def test_a_boss_rules(boss, earlier, points, best):
    run = position(HAND, blind=boss)
    run.round_plays = earlier
    worth = judge(run, [0, 1])
    assert (worth.points, best_of(worth)) == (points, best)


def test_the_arm_takes_its_level_first():
    worth = judge(position(HAND, blind="bl_arm", levels=1), [0, 1])
    assert (worth.points, worth.best_points) == (60, 116)


def test_the_bell_s_card_is_in_the_best_play():
    run = position(HAND, blind="bl_final_bell")
    run.forced = run.hand[5].id
    assert best_of(judge(run, [5])) == (116, [0, 1, 2, 3, 5])


@pytest.mark.parametrize(
    ("hand", "mult"), [("S_2 m_mult, H_2 m_glass", 12), ("H_2 m_glass, S_2 m_mult", 8)]
)
def test_the_order_of_the_hand_is_given(hand, mult):
    worth = judge(position(hand), [1, 0])
    assert worth.points == worth.best_points == 14 * mult


@pytest.mark.parametrize(
    ("hand", "jokers", "least", "mean"),
    [
        ("S_5 m_lucky", [], 10, 10 * (1 + 20 / 5)),
        ("S_5", ["j_misprint"], 10, 10 * (1 + 11.5)),
        ("H_5", ["j_bloodstone"], 10, 12.5),
        ("H_5", ["j_bloodstone", "j_oops"], 15, 15),
        ("S_5", ["j_space"], 10, 0.75 * 10 + 0.25 * 40),
    ],
)
def test_luck_counts_at_its_mean_and_is_never_sure(hand, jokers, least, mean):
    def worth(needed, card):
        run = position(f"{hand}, C_2", jokers, needed=needed, blind="bl_club")
        return judge(run, [card])

    assert worth(1e9, 0).points == mean
    assert ("on average" in worth(1e9, 0).why) == (least != mean)
    assert worth(least + 1, 1).missed_goal is False
    assert worth(least, 1).missed_goal != worth(least, 1).reached_goal


def test_a_failed_gamble_is_shown_the_sure_play():
    run = position("S_A, C_2 m_lucky", needed=16)
    assert engine.preview(run, [1]).total == 7
    worth = judge(run, [1])
    assert (worth.points, worth.missed_goal, best_of(worth)) == (35, True, (35, [0]))


def test_the_hook_may_take_the_steel_card():
    def worth(needed):
        return judge(position("S_A, C_4 m_steel, D_3, H_2", blind="bl_hook", needed=needed), [1])

    # The ace scores 16, or 24 in the one case of three in which the steel card stays.
    assert best_of(worth(16)) == (18.67, [0])
    assert (worth(16).missed_goal, worth(17).missed_goal) == (True, False)


def test_only_face_up_cards_are_compared():
    worth = judge(position(HAND, face_down=[3], needed=100), [0])
    assert (worth.points, best_of(worth), worth.missed_goal) == (15, (60, [0, 1]), None)
    worth = judge(position(HAND, face_down=[3], needed=60), [2, 3])
    assert (worth.points, best_of(worth), worth.missed_goal) == (None, (60, [0, 1]), True)


@pytest.mark.parametrize(
    ("hand", "jokers", "face_down", "why"),
    [
        (HAND, [], range(6), "the whole hand is face down"),
        (HAND, ["j_baron"], [5], "while it is held"),
        (HAND, ["j_blackboard"], [5], "while it is held"),
        (f"{HAND} m_steel", [], [5], "while it is held"),
        (", ".join(["S_2"] * 40), [], [], "too many"),
    ],
    ids=["house", "baron", "blackboard", "steel", "forty cards"],
)
def test_could_not_tell(hand, jokers, face_down, why):
    worth = judge(position(hand, jokers, face_down=face_down, needed=30), [0])
    assert why in worth.why
    assert worth == Worth(why=worth.why)


def test_endless_rolls_are_given_up(monkeypatch):
    monkeypatch.setattr("longplay.games.balatro.judge.MOST_SCORINGS", 500)
    assert "too many" in judge(position("S_2", ["j_misprint"] * 5), [0]).why


def test_hidden_jokers_leave_only_the_clear_known():
    run = facing("bl_final_acorn", "A", jokers=["j_joker", "j_cavendish"], levels=50)
    why = "it cleared the blind; the jokers are face down"
    assert judge(run, [0]) == Worth(missed_goal=False, why=why, reached_goal=True)


def test_an_infinite_score_stays_a_json_number():
    worth = judge(position("S_2", ["j_hologram n=1e308", "j_space"]), [0])
    assert worth.points == worth.best_points < float("inf")


def random_position(boss, dice, *, luck):
    """A few moves into a boss's round, with odd cards and jokers, and a hand of six."""
    pool = sorted(set(engine.JOKERS) - {*CHANCY, "j_turtle_bean", "j_chicot"})
    jokers = dice.sample(pool, 4) + dice.sample(CHANCY, 2 * luck)
    run = engine.new_run(str(dice.randrange(10**8)), setup={"jokers": jokers})
    marks = [""] * 12 + [mark for mark in engine.ENHANCEMENTS if luck or mark != "lucky"]
    marks.remove(dice.choice(["", "steel"]))
    run.pile = [
        replace(card, enhancement=dice.choice(marks), seal=dice.choice(["", "", "red", "purple"]))
        for card in run.pile
    ]
    run.outcomes, run.boss = ("SKIPPED", "SKIPPED"), engine.BLINDS[boss]
    run.base_hand_size = 6 - run.passives.hand_size
    engine.apply(run, "select")
    run.target, run.hands_left, run.discards_left = 1e12, 4, 4
    for method in dice.choices(["play", "discard"], k=dice.randrange(3)):
        engine.apply(run, method, {"cards": dice.choice(choices(run)[:20])})
    run.target = run.chips + dice.choice([30, 100, 300, 1000])
    return run


def choices(run):
    every = (itertools.combinations(range(len(run.hand)), size) for size in range(1, 6))
    listed = map(list, itertools.chain(*every))
    return [cards for cards in listed if not engine.refusal(run, "play", {"cards": cards})]


def really(run, cards):
    twin = run.copy()
    engine.apply(twin, "play", {"cards": cards})
    return twin.last_score.total


SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))]


@pytest.mark.parametrize("seed", SEEDS)
def test_without_luck_it_equals_playing_every_choice(seed):
    dice, misses = random.Random(seed), set()
    for boss in BOSSES * 3:
        run = random_position(boss, dice, luck=False)
        if run.face_down or boss == "bl_hook":
            continue
        cards, needed = dice.choice(choices(run)), run.target - run.chips
        worth, best = judge(run, cards), max(really(run, other) for other in choices(run))
        assert worth.points == really(run, cards)
        assert worth.best_points == best == really(run, best_of(worth)[1])
        assert worth.reached_goal == (worth.points >= needed)
        assert worth.missed_goal == (worth.points < needed <= best)
        misses.add(worth.missed_goal)
    assert misses == {True, False}


@pytest.mark.parametrize("seed", SEEDS)
def test_it_changes_nothing_and_knows_no_secret(seed, monkeypatch):
    monkeypatch.setattr("longplay.games.balatro.judge.MOST_SCORINGS", 1000)
    dice, misses = random.Random(seed), 0
    for boss in [*BOSSES, "bl_hook", "bl_wheel", "bl_mark", "bl_fish"]:
        run = random_position(boss, dice, luck=dice.random() < 0.6)
        cards, before = dice.choice(choices(run)[:20]), everything(run)
        worth = judge(run, cards)
        assert everything(run) == before
        twins = [with_other_secrets(run, dice) for _ in range(20)]
        other = judge(twins[0], cards)
        assert (other.points, other.best_points) == (worth.points, worth.best_points)
        if other.reached_goal == worth.reached_goal:
            assert other == worth
        if worth.missed_goal:
            misses += 1
            assert all(run.chips + really(t, best_of(worth)[1]) >= run.target for t in twins)
    assert misses


def test_the_mean_is_that_of_real_rolls():
    hand = "H_K m_lucky, H_Q, S_4 m_steel, D_3"
    run = position(hand, ["j_bloodstone", "j_space", "j_business", "j_bull"], blind="bl_hook")
    totals = []
    for seed in range(1500):
        run.streams = Streams(str(seed))
        totals.append(really(run, [0]))
    error = statistics.stdev(totals) / len(totals) ** 0.5
    assert judge(run, [0]).points == pytest.approx(statistics.mean(totals), abs=3 * error)
