"""Making random jokers, consumables, vouchers and playing cards."""

import functools

from longplay.games.balatro.engine.cards import ENHANCEMENTS, FRONTS, Card, card_of
from longplay.games.balatro.engine.hands import HANDS
from longplay.games.balatro.engine.inventory import gain, make
from longplay.games.balatro.engine.items import (
    CONSUMABLES,
    PLANET,
    SPECTRAL,
    TAROT,
    VOUCHERS,
    Consumable,
    Voucher,
)
from longplay.games.balatro.engine.joker import COMMON, JOKERS, LEGENDARY, RARE, UNCOMMON, Joker
from longplay.games.balatro.engine.run import Run

PERISHABLE_ROUNDS = 5
# The streams for the first two stickers and for rental.
SHOP_STICKERS = ("etperpoll", "ssjr")
PACK_STICKERS = ("packetper", "packssjr")

_WHEN_EMPTY = {TAROT: "c_strength", PLANET: "c_pluto", SPECTRAL: "c_incantation"}
_RARE_FINDS = {TAROT: ["c_soul"], PLANET: ["c_black_hole"], SPECTRAL: ["c_soul", "c_black_hole"]}


def random_joker(
    run: Run, source: str, rarity: int | None = None, stickers: tuple[str, str] | None = None
) -> Joker:
    streams, ante = run.streams, run.ante
    if rarity is None:
        roll = streams.draw(f"rarity{ante}{source}")
        rarity = RARE if roll > 0.95 else UNCOMMON if roll > 0.7 else COMMON
    specimen = streams.from_pool(
        "Joker4" if rarity == LEGENDARY else f"Joker{rarity}{source}{ante}",
        _jokers_of(rarity),
        lambda joker: _unseen(run, joker.key) and joker.available(run),
    )
    joker = make(run, specimen or JOKERS["j_joker"])
    # The game rolls at every stake, but these streams decide nothing else.
    if stickers and run.stake.eternal:
        roll = streams.draw(f"{stickers[0]}{ante}")
        if roll > 0.7:
            joker.eternal = run.stake.eternal and joker.can_be_eternal
        elif roll > 0.4 and run.stake.perishable and joker.can_perish:
            joker.perishable = PERISHABLE_ROUNDS
        if run.stake.rental:
            joker.rental = streams.draw(f"{stickers[1]}{ante}") > 0.7
    joker.edition = random_edition(run, f"edi{source}{ante}", 1, negative=True)
    return joker


def random_consumable(run: Run, kind: str, source: str, *, in_pack: bool = False) -> Consumable:
    specimen = None
    if in_pack:
        for key in _RARE_FINDS[kind]:
            if _unseen(run, key) and run.streams.draw(f"soul_{kind}{run.ante}") > 0.997:
                specimen = CONSUMABLES[key]

    def allowed(card: Consumable) -> bool:
        if card.hand and HANDS[card.hand].secret and not run.plays[card.hand]:
            return False
        return card.pooled and _unseen(run, card.key)

    if specimen is None:
        specimen = run.streams.from_pool(f"{kind}{source}{run.ante}", _pool_of(kind), allowed)
    return make(run, specimen or CONSUMABLES[_WHEN_EMPTY[kind]])


def give_random(run: Run, kind: str, source: str) -> None:
    """Give the player a random consumable. Without room, nothing is drawn."""
    if run.consumable_room:
        gain(run, random_consumable(run, kind, source))


def give(run: Run, key: str) -> None:
    """Give the player a certain consumable, if there is room."""
    if run.consumable_room:
        gain(run, make(run, CONSUMABLES[key]))


def random_card(run: Run, source: str, enhanced: bool, edition: str = "", seal: str = "") -> Card:
    pick, suffix = run.streams.pick, f"{source}{run.ante}"
    enhancement = pick(f"Enhanced{suffix}", list(ENHANCEMENTS)) if enhanced else ""
    return card_of(run.new_id(), pick(f"front{suffix}", FRONTS), enhancement, edition, seal)


def random_voucher(run: Run, key: str) -> Voucher:
    taken = {*run.vouchers, *[voucher.key for voucher in run.shop_vouchers]}
    unlocked = {"", *run.vouchers}

    def allowed(voucher: Voucher) -> bool:
        return voucher.key not in taken and voucher.requires in unlocked

    return run.streams.from_pool(key, list(VOUCHERS.values()), allowed) or VOUCHERS["v_blank"]


def random_edition(run: Run, key: str, boost: int, *, negative: bool) -> str:
    roll, rate = run.streams.draw(key), run.edition_rate
    if negative and roll > 1 - 0.003 * boost:
        return "negative"
    if roll > 1 - 0.006 * rate * boost:
        return "polychrome"
    if roll > 1 - 0.02 * rate * boost:
        return "holo"
    return "foil" if roll > 1 - 0.04 * rate * boost else ""


def sure_edition(run: Run, key: str) -> str:
    roll = run.streams.draw(key)
    return "polychrome" if roll > 0.85 else "holo" if roll > 0.5 else "foil"


def random_seal(run: Run, key: str) -> str:
    roll = run.streams.draw(key)
    return "red" if roll > 0.75 else "blue" if roll > 0.5 else "gold" if roll > 0.25 else "purple"


def _unseen(run: Run, key: str) -> bool:
    return key not in run.existing or run.passives.duplicates > 0


@functools.cache
def _jokers_of(rarity: int) -> list[Joker]:
    return sorted((j for j in JOKERS.values() if j.rarity == rarity), key=lambda j: j.number)


@functools.cache
def _pool_of(kind: str) -> list[Consumable]:
    return [card for card in CONSUMABLES.values() if card.kind == kind]
