"""Stocking the shop, and the trades made in it."""

from longplay.games.balatro.engine import tags
from longplay.games.balatro.engine.cards import Card
from longplay.games.balatro.engine.inventory import gain, make, remove_jokers, vanish
from longplay.games.balatro.engine.items import (
    BOOSTERS,
    PLANET,
    SPECTRAL,
    TAROT,
    VOUCHERS,
    Booster,
    Consumable,
    Item,
    Voucher,
)
from longplay.games.balatro.engine.joker import Joker, acting_in
from longplay.games.balatro.engine.packs import open_pack, random_booster
from longplay.games.balatro.engine.pools import (
    SHOP_STICKERS,
    random_card,
    random_consumable,
    random_joker,
    sure_edition,
)
from longplay.games.balatro.engine.prices import charge, reprice_reroll, sell_value
from longplay.games.balatro.engine.run import SHOP, Run

JOKER_WEIGHT = 20
PACK_SLOTS = 2


def open_shop(run: Run) -> None:
    run.phase = SHOP
    tags.fire_one(run, tags.SHOP_OPENING)
    fill_slots(run)
    if run.ante_voucher:
        run.shop_vouchers = (make(run, VOUCHERS[run.ante_voucher]),)
    first = random_booster(run) if run.shops_opened else BOOSTERS["p_buffoon_normal_1"]
    run.shop_packs = (make(run, first), make(run, random_booster(run)))
    run.shops_opened += 1
    tags.fire_all(run, tags.SHOP_VOUCHERS)
    tags.fire_one(run, tags.SHOP_STOCKED)


def fill_slots(run: Run) -> None:
    while len(run.shop) < run.shop_slots:
        if not tags.fire_one(run, tags.SHOP_SLOT):
            run.shop.append(_random_offer(run))
        if isinstance(run.shop[-1], Joker) and not run.shop[-1].edition:
            tags.fire_one(run, tags.SHOP_JOKER)


def _random_offer(run: Run) -> Card | Item:
    draw = run.streams.draw
    tarots = JOKER_WEIGHT + run.tarot_weight
    planets = tarots + run.planet_weight
    cards = planets + run.card_weight
    roll = draw(f"cdt{run.ante}") * (cards + run.deck.spectral_weight)
    illusion = "v_illusion" in run.vouchers
    enhanced = illusion and draw("illusion") > 0.6
    if roll <= JOKER_WEIGHT:
        return random_joker(run, "sho", stickers=SHOP_STICKERS)
    if planets < roll <= cards:
        shiny = illusion and draw("illusion") > 0.8
        return random_card(run, "sho", enhanced, sure_edition(run, "illusion") if shiny else "")
    kind = TAROT if roll <= tarots else PLANET if roll <= planets else SPECTRAL
    return random_consumable(run, kind, "sho")


def reroll(run: Run) -> None:
    run.money -= run.reroll_cost
    if run.free_rerolls:
        run.free_rerolls -= 1
    else:
        run.paid_rerolls += 1
    reprice_reroll(run)
    vanish(run, run.shop)
    run.shop = []
    fill_slots(run)
    for joker in run.reacting("rerolled"):
        joker.rerolled(run)


def clear_shop(run: Run) -> None:
    vanish(run, run.shop)
    run.shop, run.shop_vouchers, run.shop_packs, run.free = [], (), (), frozenset()


def buy(run: Run, offer: Card | Item) -> None:
    run.money -= charge(run, offer)
    run.free -= {offer.id}
    if isinstance(offer, Voucher):
        run.shop_vouchers = tuple(other for other in run.shop_vouchers if other is not offer)
        run.ante_voucher = ""
        redeem(run, offer)
    elif isinstance(offer, Booster):
        run.shop_packs = tuple(other for other in run.shop_packs if other is not offer)
        open_pack(run, offer)
    else:
        run.shop.remove(offer)
        gain(run, offer)


def redeem(run: Run, voucher: Voucher) -> None:
    if voucher.key not in run.vouchers:
        run.vouchers += (voucher.key,)
    if voucher.redeem:
        voucher.redeem(run)


def sell(run: Run, item: Joker | Consumable) -> None:
    if isinstance(item, Joker):
        if source := acting_in(run.jokers, run.jokers.index(item), "sold"):
            source.sold(run)
        run.money += sell_value(run, item)
        remove_jokers(run, [item])
        run.rule.joker_sold(run)
    else:
        run.money += sell_value(run, item)
        run.consumables.remove(item)
        vanish(run, [item])
    for joker in run.reacting("other_sold"):
        joker.other_sold(run)
