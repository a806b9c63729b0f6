"""How strong a row of jokers is, and in which order it should stand."""

import functools
import math
from collections.abc import Sequence

from longplay.games.balatro import engine
from longplay.games.balatro.engine import Card, Run, hands
from longplay.games.balatro.engine.cards import SUITS, card_of
from longplay.games.balatro.engine.inventory import refresh
from longplay.games.balatro.engine.joker import FactorCounter, Joker
from longplay.games.balatro.expert.tarots import hand_shares

# Typical plays, and after the bar the cards left in hand.
_FLUSHES = ("A Q 9 6 3 | K 7 2", "K J 8 5 4 | Q T 6", "K T 9 7 2 | J 5 4", "A Q J 6 4 | 9 8 3")
_SAMPLES = {
    hands.FLUSH: [
        " ".join([*(f"{suit}_{r}" for r in played.split()), "|"])
        + "".join(f" {other}_{r}" for other, r in zip(SUITS * 2, held.split(), strict=False))
        for suit, (played, held) in zip(SUITS, (t.split("|") for t in _FLUSHES), strict=True)
    ],
    hands.FULL_HOUSE: ["S_Q H_Q D_Q C_7 H_7 | D_K S_8 C_3"],
    hands.STRAIGHT: ["H_J S_T D_9 C_8 H_7 | S_A D_Q C_4"],
    hands.TWO_PAIR: ["S_K D_K H_8 C_8 D_3 | H_J C_6 S_5"],
    hands.PAIR: ["H_T C_T | S_Q D_9 H_6 C_5 S_4 D_2"],
}

# What a counter is likely to gain or lose over the next few rounds.
_DRIFT = {
    "j_green_joker": 3,
    "j_ride_the_bus": 1,
    "j_runner": 20,
    "j_trousers": 10,
    "j_constellation": 0.6,
    "j_flash": 5,
    "j_castle": 40,
    "j_wee": 25,
    "j_square": 4,
    "j_hologram": 0.1,
    "j_yorick": 1,
    "j_ice_cream": -25,
    "j_popcorn": -6,
    "j_ramen": -0.3,
}
# Worth that does not show in the score of a typical play, as a factor.
_SIDE_WORTH = {
    "j_golden": 1.2,
    "j_rocket": 1.2,
    "j_cloud_9": 1.2,
    "j_mail": 1.15,
    "j_business": 1.1,
    "j_to_the_moon": 1.1,
    "j_smeared": 1.35,
    "j_four_fingers": 1.25,
    "j_juggler": 1.12,
    "j_drunkard": 1.1,
    "j_space": 1.2,
    "j_burnt": 1.1,
    "j_hiker": 1.2,
    "j_card_sharp": 1.6,
    "j_acrobat": 1.5,
    "j_dusk": 1.15,
    "j_loyalty_card": 1.3,
    "j_mystic_summit": 1.3,
    "j_bloodstone": 1.25,
    "j_cartomancer": 1.15,
    "j_chicot": 1.4,
    "j_mr_bones": 1.2,
    "j_stuntman": 0.7,
    "j_madness": 0.1,
    "j_ceremonial": 0.1,
}
_MULTIPLIERS = {
    *("j_duo", "j_trio", "j_family", "j_order", "j_tribe", "j_blackboard", "j_card_sharp"),
    *("j_flower_pot", "j_seeing_double", "j_stencil", "j_loyalty_card", "j_steel_joker"),
    *("j_acrobat", "j_throwback", "j_drivers_license", "j_cavendish", "j_photograph"),
    *("j_ancient", "j_bloodstone", "j_idol", "j_triboulet", "j_baron"),
}


def best_order(jokers: Sequence[Joker]) -> list[Joker]:
    """Those that add come before those that multiply, and Blueprint copies the last."""

    def place(joker: Joker) -> int:
        if isinstance(joker, FactorCounter) or joker.key in _MULTIPLIERS:
            return 2
        return int(joker.edition == "polychrome")

    copiers = [joker for joker in jokers if joker.key == "j_blueprint"]
    others = sorted((joker for joker in jokers if joker not in copiers), key=place)
    return [*others[:-1], *copiers, *others[-1:]]


def strength(run: Run, jokers: Sequence[Joker]) -> float:
    """The logarithm of what a typical play scores with these jokers."""
    trial = run.copy()
    trial.phase, trial.shop, trial.pack, trial.consumables = engine.SELECTING_HAND, [], [], []
    trial.jokers = [joker.copy() for joker in best_order(jokers)]
    side_worth = 1.0
    for joker in trial.jokers:
        if joker.key in _DRIFT:
            joker.n = max(0, joker.n + _DRIFT[joker.key])
        side_worth *= _SIDE_WORTH.get(joker.key, 1) * (0.75 if joker.rental else 1)
    refresh(trial)
    trial.hands_left, trial.discards_left, trial.pile = 3, 1, trial.pile[:34]
    trial.starting_cards = 0
    shares = hand_shares(run)
    total = 1.0
    for hand, samples in _SAMPLES.items():
        for sample in samples:
            played, trial.hand = _dealt(sample)
            total += engine.preview(trial, range(played)).total * shares[hand] / len(samples)
    return math.log(min(total, 1e300) * side_worth)


@functools.cache
def _dealt(sample: str) -> tuple[int, list[Card]]:
    fronts = sample.split()
    played = fronts.index("|")
    fronts.remove("|")
    return played, [card_of(-number, front) for number, front in enumerate(fronts, 1)]
