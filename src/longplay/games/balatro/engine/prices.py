"""What things cost and sell for."""

from longplay.games.balatro.engine.cards import EDITION_PRICES, Card
from longplay.games.balatro.engine.items import PLANET, Booster, Item
from longplay.games.balatro.engine.run import Run


def price(run: Run, thing: Card | Item) -> int:
    """The list price, which a tag may waive."""
    if isinstance(thing, Card):
        cost = 1
    elif thing.rental:
        return 1
    elif run.passives.free_planets and _holds_planets(thing):
        return 0
    else:
        cost = thing.cost
    return int((cost + EDITION_PRICES[thing.edition] + 0.5) * (100 - run.discount) / 100) or 1


def charge(run: Run, offer: Card | Item) -> int:
    """What the shop asks for an offer."""
    return 0 if offer.id in run.free else price(run, offer)


def sell_value(run: Run, item: Item) -> int:
    return resale(price(run, item)) + item.extra_value


def resale(list_price: int) -> int:
    return list_price // 2 or 1


def affordable(run: Run, dollars: int) -> bool:
    return dollars == 0 or dollars <= run.money + run.passives.credit


def reprice_reroll(run: Run) -> None:
    base = 0 if run.rerolls_from_zero else run.base_reroll_cost
    run.reroll_cost = 0 if run.free_rerolls else base + run.paid_rerolls


def _holds_planets(item: Item) -> bool:
    return item.kind == PLANET or (isinstance(item, Booster) and item.family == "Celestial")
