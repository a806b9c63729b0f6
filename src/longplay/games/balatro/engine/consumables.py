"""The 22 Tarots, 12 Planets and 18 Spectrals, each kind in pool order."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from longplay.games.balatro.engine import hands, inventory, pools
from longplay.games.balatro.engine.cards import (
    ACE,
    ENHANCEMENTS,
    JACK,
    KING,
    QUEEN,
    RANKS,
    SEALS,
    SUIT_NAMES,
    SUITS,
    Card,
)
from longplay.games.balatro.engine.items import CONSUMABLES, PLANET, SPECTRAL, TAROT, Consumable
from longplay.games.balatro.engine.joker import LEGENDARY, RARE, Joker
from longplay.games.balatro.engine.run import Run

Effect = Callable[[Run, list[Card]], None]
_COSTS = {TAROT: 3, PLANET: 3, SPECTRAL: 4}


def card(kind: str, key: str, name: str, text: str, **more: Any) -> Callable[[Effect], Effect]:
    """Adds a consumable to the game. `more` are further fields of `Consumable`."""

    def register(effect: Effect) -> Effect:
        CONSUMABLES[key] = Consumable(key, name, kind, _COSTS[kind], text, effect, **more)
        return effect

    return register


# What a card can lack to be used.


def _consumable_room(run: Run, targets: list[Card], owned: bool) -> str:
    return "" if owned or run.consumable_room else "a free consumable slot"


def _joker_room(run: Run, targets: list[Card], owned: bool) -> str:
    return "" if run.joker_room else "a free joker slot"


def _plain_joker(run: Run, targets: list[Card], owned: bool) -> str:
    return "" if _plain_jokers(run) else "a joker without an edition"


def _two_in_hand(run: Run, targets: list[Card], owned: bool) -> str:
    return "" if len(run.hand) > 1 else "at least 2 cards in hand"


def _plain_target(run: Run, targets: list[Card], owned: bool) -> str:
    return "a card without an edition" if targets[0].edition else ""


def _card_to_repeat(run: Run, targets: list[Card], owned: bool) -> str:
    if run.last_used in ("", "c_fool"):
        return "a Tarot or Planet other than The Fool to have been used last"
    return _consumable_room(run, targets, owned)


def _joker_to_copy(run: Run, targets: list[Card], owned: bool) -> str:
    return _joker_room(run, targets, owned) if run.jokers else "a joker"


def _plain_jokers(run: Run) -> list[Joker]:
    return [joker for joker in run.jokers if not joker.edition]


# Families of cards.


def _change(run: Run, cards: Sequence[Card], **changes: Any) -> None:
    for old in list(cards):
        inventory.change_in_hand(run, old, replace(old, **changes))


def _changer(kind: str, key: str, name: str, most: int, result: str, **changes: str) -> None:
    chosen = "1 chosen card" if most == 1 else f"up to {most} chosen cards"
    register = card(kind, key, name, f"{result.format(chosen)}.", targets=(1, most))
    register(lambda run, targets: _change(run, targets, **changes))


def _enhancer(key: str, name: str, most: int, enhancement: str) -> None:
    result = f"Enhances {{}} to {enhancement.title()} ({ENHANCEMENTS[enhancement]})"
    _changer(TAROT, key, name, most, result, enhancement=enhancement)


def _suit_changer(key: str, name: str, suit: str) -> None:
    _changer(TAROT, key, name, 3, f"Changes the suit of {{}} to {SUIT_NAMES[suit]}", suit=suit)


def _sealer(key: str, name: str, seal: str) -> None:
    _changer(SPECTRAL, key, name, 1, f"Puts a {seal} seal on {{}} ({SEALS[seal]})", seal=seal)


def _pair_maker(key: str, name: str, kind: str, source: str) -> None:
    @card(TAROT, key, name, f"Gives 2 random {kind}s, as slots allow.", lacks=_consumable_room)
    def effect(run: Run, targets: list[Card]) -> None:
        pools.give_random(run, kind, source)
        pools.give_random(run, kind, source)


def _planet(key: str, name: str, hand: str) -> None:
    row = hands.HANDS[hand]
    text = f"Raises {hand} a level: +{row.chips_per_level} chips and +{row.mult_per_level} mult."

    @card(PLANET, key, name, text, hand=hand, live=lambda run: f"level {run.levels[hand]}")
    def effect(run: Run, targets: list[Card]) -> None:
        run.levels[hand] += 1


def _summoner(key: str, name: str, count: int, ranks: Sequence[int], what: str) -> None:
    text = f"Destroys 1 random card in hand and adds {count} random enhanced {what} to it."
    stream = f"{name.lower()}_create"
    enhancements = [enhancement for enhancement in ENHANCEMENTS if enhancement != "stone"]

    @card(SPECTRAL, key, name, text, lacks=_two_in_hand)
    def effect(run: Run, targets: list[Card]) -> None:
        pick = run.streams.pick
        victim = run.streams.pick_card("random_destroy", run.hand)
        inventory.destroy_in_hand(run, [victim], by_spectral=True)
        made = []
        for _ in range(count):
            suit = pick(stream, SUITS)
            rank = pick(stream, ranks) if len(ranks) > 1 else ranks[0]
            made.append(Card(run.new_id(), suit, rank, suit, pick("spe_card", enhancements)))
        inventory.add_to_hand(run, made)


def _destroy_all_but(run: Run, kept: Joker) -> None:
    inventory.remove_jokers(run, [j for j in run.jokers if j is not kept and not j.eternal])


# Tarots.


@card(
    TAROT,
    "c_fool",
    "The Fool",
    "Gives another of the Tarot or Planet that was used last, unless that was The Fool.",
    lacks=_card_to_repeat,
    live=lambda run: CONSUMABLES[run.last_used].name if run.last_used else "none",
)
def _fool(run: Run, targets: list[Card]) -> None:
    pools.give(run, run.last_used)


_enhancer("c_magician", "The Magician", 2, "lucky")
_pair_maker("c_high_priestess", "The High Priestess", PLANET, "pri")
_enhancer("c_empress", "The Empress", 2, "mult")
_pair_maker("c_emperor", "The Emperor", TAROT, "emp")
_enhancer("c_heirophant", "The Hierophant", 2, "bonus")
_enhancer("c_lovers", "The Lovers", 1, "wild")
_enhancer("c_chariot", "The Chariot", 1, "steel")
_enhancer("c_justice", "Justice", 1, "glass")


@card(TAROT, "c_hermit", "The Hermit", "Gives your money again, up to $20.")
def _hermit(run: Run, targets: list[Card]) -> None:
    run.money += min(20, max(0, run.money))


@card(
    TAROT,
    "c_wheel_of_fortune",
    "The Wheel of Fortune",
    "Has a 1 in 4 chance to make a random joker without an edition foil, holo or polychrome.",
    lacks=_plain_joker,
)
def _wheel_of_fortune(run: Run, targets: list[Card]) -> None:
    if run.chance("wheel_of_fortune", 4):
        joker = run.streams.pick_card("wheel_of_fortune", _plain_jokers(run))
        joker.edition = pools.sure_edition(run, "wheel_of_fortune")


@card(
    TAROT,
    "c_strength",
    "Strength",
    "Moves up to 2 chosen cards one rank up. An Ace becomes a 2.",
    targets=(1, 2),
)
def _strength(run: Run, targets: list[Card]) -> None:
    for target in targets:
        _change(run, [target], printed=2 if target.printed == ACE else target.printed + 1)


@card(TAROT, "c_hanged_man", "The Hanged Man", "Destroys up to 2 chosen cards.", targets=(1, 2))
def _hanged_man(run: Run, targets: list[Card]) -> None:
    inventory.destroy_in_hand(run, targets, by_spectral=False)


@card(
    TAROT,
    "c_death",
    "Death",
    "Of 2 chosen cards, the one further left in the hand becomes a copy of the other.",
    targets=(2, 2),
)
def _death(run: Run, targets: list[Card]) -> None:
    left, right = targets
    inventory.change_in_hand(run, left, replace(right, id=left.id, birth=left.birth))
    inventory.copy_played_mark(run, right, left)


@card(
    TAROT,
    "c_temperance",
    "Temperance",
    "Pays what your jokers would sell for, up to $50.",
    live=lambda run: f"${min(50, inventory.jokers_value(run))}",
)
def _temperance(run: Run, targets: list[Card]) -> None:
    run.money += min(50, inventory.jokers_value(run))


_enhancer("c_devil", "The Devil", 1, "gold")
_enhancer("c_tower", "The Tower", 1, "stone")
_suit_changer("c_star", "The Star", "D")
_suit_changer("c_moon", "The Moon", "C")
_suit_changer("c_sun", "The Sun", "H")


@card(TAROT, "c_judgement", "Judgement", "Gives a random joker.", lacks=_joker_room)
def _judgement(run: Run, targets: list[Card]) -> None:
    inventory.gain(run, pools.random_joker(run, "jud"))


_suit_changer("c_world", "The World", "S")

# Planets.

_planet("c_mercury", "Mercury", hands.PAIR)
_planet("c_venus", "Venus", hands.THREE_OF_A_KIND)
_planet("c_earth", "Earth", hands.FULL_HOUSE)
_planet("c_mars", "Mars", hands.FOUR_OF_A_KIND)
_planet("c_jupiter", "Jupiter", hands.FLUSH)
_planet("c_saturn", "Saturn", hands.STRAIGHT)
_planet("c_uranus", "Uranus", hands.TWO_PAIR)
_planet("c_neptune", "Neptune", hands.STRAIGHT_FLUSH)
_planet("c_pluto", "Pluto", hands.HIGH_CARD)
_planet("c_planet_x", "Planet X", hands.FIVE_OF_A_KIND)
_planet("c_ceres", "Ceres", hands.FLUSH_HOUSE)
_planet("c_eris", "Eris", hands.FLUSH_FIVE)

# Spectrals.

_summoner("c_familiar", "Familiar", 3, (JACK, QUEEN, KING), "face cards")
_summoner("c_grim", "Grim", 2, (ACE,), "Aces")
_summoner("c_incantation", "Incantation", 4, range(2, 11), "cards from 2 to 10")
_sealer("c_talisman", "Talisman", "gold")


@card(
    SPECTRAL,
    "c_aura",
    "Aura",
    "Makes 1 chosen card without an edition foil, holo or polychrome.",
    targets=(1, 1),
    lacks=_plain_target,
)
def _aura(run: Run, targets: list[Card]) -> None:
    _change(run, targets, edition=pools.sure_edition(run, "aura"))


@card(SPECTRAL, "c_wraith", "Wraith", "Gives a Rare joker and leaves you $0.", lacks=_joker_room)
def _wraith(run: Run, targets: list[Card]) -> None:
    inventory.gain(run, pools.random_joker(run, "wra", RARE))
    run.money = 0


@card(SPECTRAL, "c_sigil", "Sigil", "The whole hand takes one random suit.", lacks=_two_in_hand)
def _sigil(run: Run, targets: list[Card]) -> None:
    _change(run, run.hand, suit=run.streams.pick("sigil", SUITS))


@card(
    SPECTRAL,
    "c_ouija",
    "Ouija",
    "The whole hand takes one random rank. Hand size -1 for good.",
    lacks=_two_in_hand,
)
def _ouija(run: Run, targets: list[Card]) -> None:
    _change(run, run.hand, printed=run.streams.pick("ouija", RANKS))
    run.base_hand_size -= 1


@card(
    SPECTRAL,
    "c_ectoplasm",
    "Ectoplasm",
    "Makes a random joker without an edition negative. Hand size falls for good, more each time.",
    lacks=_plain_joker,
    live=lambda run: f"-{run.ectoplasms_used + 1} hand size",
)
def _ectoplasm(run: Run, targets: list[Card]) -> None:
    run.streams.pick_card("ectoplasm", _plain_jokers(run)).edition = "negative"
    run.ectoplasms_used += 1
    run.base_hand_size -= run.ectoplasms_used


@card(
    SPECTRAL,
    "c_immolate",
    "Immolate",
    "Pays $20 and destroys 5 random cards in hand.",
    lacks=_two_in_hand,
)
def _immolate(run: Run, targets: list[Card]) -> None:
    inventory.destroy_in_hand(run, run.streams.shuffled("immolate", run.hand)[:5], by_spectral=True)
    run.money += 20


@card(
    SPECTRAL,
    "c_ankh",
    "Ankh",
    "Copies a random joker (not its being negative) and destroys the rest, except eternal ones.",
    lacks=_joker_to_copy,
)
def _ankh(run: Run, targets: list[Card]) -> None:
    chosen = run.streams.pick_card("ankh_choice", run.jokers)
    _destroy_all_but(run, chosen)
    inventory.gain(run, inventory.clone(run, chosen))


_sealer("c_deja_vu", "Deja Vu", "red")


@card(
    SPECTRAL,
    "c_hex",
    "Hex",
    "Makes a random joker without an edition polychrome and destroys the rest, except eternal "
    "ones.",
    lacks=_plain_joker,
)
def _hex(run: Run, targets: list[Card]) -> None:
    chosen = run.streams.pick_card("hex", _plain_jokers(run))
    chosen.edition = "polychrome"
    _destroy_all_but(run, chosen)


_sealer("c_trance", "Trance", "blue")
_sealer("c_medium", "Medium", "purple")


@card(SPECTRAL, "c_cryptid", "Cryptid", "Adds 2 copies of 1 chosen card to hand.", targets=(1, 1))
def _cryptid(run: Run, targets: list[Card]) -> None:
    inventory.add_to_hand(run, [inventory.copy_card(run, targets[0]) for _ in range(2)])


@card(SPECTRAL, "c_soul", "The Soul", "Gives a Legendary joker.", lacks=_joker_room, pooled=False)
def _soul(run: Run, targets: list[Card]) -> None:
    inventory.gain(run, pools.random_joker(run, "sou", LEGENDARY))


@card(SPECTRAL, "c_black_hole", "Black Hole", "Raises all 12 hands a level.", pooled=False)
def _black_hole(run: Run, targets: list[Card]) -> None:
    for hand in run.levels:
        run.levels[hand] += 1
