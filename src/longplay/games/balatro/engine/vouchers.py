"""The 32 vouchers. They come in pairs, and the second of a pair needs the first."""

from collections.abc import Callable

from longplay.games.balatro.engine.items import VOUCHERS, Voucher
from longplay.games.balatro.engine.run import SHOP, Run
from longplay.games.balatro.engine.shop import fill_slots


def _sets(field: str, value: float) -> Callable[[Run], None]:
    return lambda run: setattr(run, field, value)


def _adds(*fields: str, amount: int = 1) -> Callable[[Run], None]:
    def redeem(run: Run) -> None:
        for field in fields:
            setattr(run, field, getattr(run, field) + amount)

    return redeem


def _overstock(run: Run) -> None:
    run.shop_slots += 1
    if run.phase == SHOP:
        fill_slots(run)


def _cheaper_rerolls(run: Run) -> None:
    run.base_reroll_cost = max(0, run.base_reroll_cost - 2)
    run.reroll_cost = max(0, run.reroll_cost - 2)


def _petroglyph(run: Run) -> None:
    run.ante -= 1
    run.base_discards -= 1
    run.discards_left = max(0, run.discards_left - 1)


_hieroglyph = _adds("ante", "base_hands", "hands_left", amount=-1)
_more_hands = _adds("base_hands", "hands_left")
_more_discards = _adds("base_discards", "discards_left")
_bigger_hand = _adds("base_hand_size")
_NO_REDRAW = "It does nothing here, where no action redraws the boss."

# In pool order.
_VOUCHERS = (
    Voucher("v_overstock_norm", "Overstock", "The shop offers 1 more card.", _overstock),
    Voucher("v_overstock_plus", "Overstock Plus", "The shop offers 1 more card.", _overstock),
    Voucher("v_clearance_sale", "Clearance Sale", "Prices fall by 25%.", _sets("discount", 25)),
    Voucher("v_liquidation", "Liquidation", "Prices fall by 50% in all.", _sets("discount", 50)),
    Voucher("v_hone", "Hone", "Editions are twice as common.", _sets("edition_rate", 2)),
    Voucher("v_glow_up", "Glow Up", "Editions are 4 times as common.", _sets("edition_rate", 4)),
    Voucher("v_reroll_surplus", "Reroll Surplus", "Rerolls are $2 cheaper.", _cheaper_rerolls),
    Voucher("v_reroll_glut", "Reroll Glut", "Rerolls are another $2 cheaper.", _cheaper_rerolls),
    Voucher(
        "v_crystal_ball", "Crystal Ball", "1 more consumable slot.", _adds("base_consumable_slots")
    ),
    Voucher("v_omen_globe", "Omen Globe", "One card in five of an Arcana Pack is a Spectral."),
    Voucher("v_telescope", "Telescope", "Celestial Packs hold your most played hand's Planet."),
    Voucher("v_observatory", "Observatory", "Each Planet that you hold gives its hand x1.5 mult."),
    Voucher("v_grabber", "Grabber", "1 more hand each round.", _more_hands),
    Voucher("v_nacho_tong", "Nacho Tong", "1 more hand each round.", _more_hands),
    Voucher("v_wasteful", "Wasteful", "1 more discard each round.", _more_discards),
    Voucher("v_recyclomancy", "Recyclomancy", "1 more discard each round.", _more_discards),
    Voucher(
        "v_tarot_merchant",
        "Tarot Merchant",
        "The shop offers Tarots about twice as often.",
        _sets("tarot_weight", 9.6),
    ),
    Voucher(
        "v_tarot_tycoon",
        "Tarot Tycoon",
        "The shop offers Tarots about 4 times as often.",
        _sets("tarot_weight", 32),
    ),
    Voucher(
        "v_planet_merchant",
        "Planet Merchant",
        "The shop offers Planets about twice as often.",
        _sets("planet_weight", 9.6),
    ),
    Voucher(
        "v_planet_tycoon",
        "Planet Tycoon",
        "The shop offers Planets about 4 times as often.",
        _sets("planet_weight", 32),
    ),
    Voucher("v_seed_money", "Seed Money", "Up to $50 earns interest.", _sets("interest_cap", 10)),
    Voucher("v_money_tree", "Money Tree", "Up to $100 earns interest.", _sets("interest_cap", 20)),
    Voucher("v_blank", "Blank", "No effect, but Antimatter can be offered afterwards."),
    Voucher("v_antimatter", "Antimatter", "1 more joker slot.", _adds("base_joker_slots")),
    Voucher(
        "v_magic_trick", "Magic Trick", "The shop can offer playing cards.", _sets("card_weight", 4)
    ),
    Voucher("v_illusion", "Illusion", "The shop's playing cards can be enhanced or have editions."),
    Voucher("v_hieroglyph", "Hieroglyph", "Go back an ante. 1 hand fewer each round.", _hieroglyph),
    Voucher(
        "v_petroglyph", "Petroglyph", "Go back an ante. 1 discard fewer each round.", _petroglyph
    ),
    Voucher("v_directors_cut", "Director's Cut", f"One $10 boss redraw an ante. {_NO_REDRAW}"),
    Voucher("v_retcon", "Retcon", f"Any number of $10 boss redraws. {_NO_REDRAW}"),
    Voucher("v_paint_brush", "Paint Brush", "Hand size +1.", _bigger_hand),
    Voucher("v_palette", "Palette", "Hand size +1.", _bigger_hand),
)

for _first, _second in zip(_VOUCHERS[::2], _VOUCHERS[1::2], strict=True):
    _second.requires = _first.key
VOUCHERS.update({voucher.key: voucher for voucher in _VOUCHERS})
