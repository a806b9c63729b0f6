"""Jokers that change the rules. Each field of `Passives` is read by the rule that it changes."""

from longplay.games.balatro.engine.joker import (
    COMMON,
    LEGENDARY,
    UNCOMMON,
    Arrivals,
    Joker,
    Passives,
    joker,
)
from longplay.games.balatro.engine.run import Run


@joker(18, "j_four_fingers", "Four Fingers", UNCOMMON, cost=7)
class FourFingers(Joker):
    text = "4 cards are enough for a Flush or a Straight."
    passives = Passives(four_fingers=1)


@joker(20, "j_credit_card", "Credit Card", COMMON, cost=1)
class CreditCard(Joker):
    text = "You can spend $20 more than you have."
    passives = Passives(credit=20)


@joker(30, "j_chaos", "Chaos the Clown", COMMON, cost=4)
class ChaosTheClown(Joker):
    text = "Each shop's first reroll costs nothing."
    passives = Passives(free_rerolls=1)


@joker(37, "j_pareidolia", "Pareidolia", UNCOMMON, cost=5)
class Pareidolia(Joker):
    text = "Every playing card counts as a face card."
    passives = Passives(all_faces=1)


@joker(47, "j_burglar", "Burglar", UNCOMMON, cost=6)
class Burglar(Joker):
    text = "Each round starts with 3 more hands and no discards."

    def blind_selected(self, run: Run, arrivals: Arrivals) -> None:
        run.discards_left = 0
        run.hands_left += 3


@joker(52, "j_splash", "Splash", COMMON, cost=3)
class Splash(Joker):
    text = "Played cards score even when they are no part of the poker hand."
    passives = Passives(splash=1)


@joker(69, "j_shortcut", "Shortcut", UNCOMMON, cost=7)
class Shortcut(Joker):
    text = "A Straight may leave out one rank between any two of its cards, as in 3 5 6 8 10."
    passives = Passives(shortcut=1)


@joker(84, "j_to_the_moon", "To the Moon", UNCOMMON, cost=5)
class ToTheMoon(Joker):
    text = "Each $5 that earns interest earns $1 more."
    passives = Passives(interest=1)


@joker(87, "j_juggler", "Juggler", COMMON, cost=4)
class Juggler(Joker):
    text = "The hand holds 1 more card."
    passives = Passives(hand_size=1)


@joker(88, "j_drunkard", "Drunkard", COMMON, cost=4)
class Drunkard(Joker):
    text = "1 more discard in every round."
    passives = Passives(discards=1)


@joker(111, "j_troubadour", "Troubadour", UNCOMMON, cost=6)
class Troubadour(Joker):
    text = "The hand holds 2 more cards, but you have 1 play fewer in every round."
    passives = Passives(hand_size=2, hands=-1)


@joker(113, "j_smeared", "Smeared Joker", UNCOMMON, cost=7)
class SmearedJoker(Joker):
    text = "Only colour matters: the two red suits are one suit, and so are the two black ones."
    passives = Passives(smeared=1)


@joker(121, "j_ring_master", "Showman", UNCOMMON, cost=5)
class Showman(Joker):
    text = "Jokers and consumables that you own or are offered can turn up again."
    passives = Passives(duplicates=1)


@joker(125, "j_merry_andy", "Merry Andy", UNCOMMON, cost=7)
class MerryAndy(Joker):
    text = "3 more discards in every round, but the hand holds 1 card fewer."
    passives = Passives(discards=3, hand_size=-1)


@joker(126, "j_oops", "Oops! All 6s", UNCOMMON, cost=4)
class OopsAllSixes(Joker):
    text = "Every stated chance, good or bad, is twice as likely."
    passives = Passives(odds_doublings=1)


@joker(143, "j_astronomer", "Astronomer", UNCOMMON, cost=8)
class Astronomer(Joker):
    text = "Planets and Celestial Packs cost nothing."
    passives = Passives(free_planets=1)


@joker(149, "j_chicot", "Chicot", LEGENDARY, cost=20)
class Chicot(Joker):
    text = "Bosses have no effect."
    passives = Passives(no_boss=1)
