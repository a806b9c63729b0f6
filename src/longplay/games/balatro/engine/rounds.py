"""The flow of a run: choosing a blind, playing the round, and the way to the shop and back."""

from longplay.games.balatro.engine import blinds, shop, tags
from longplay.games.balatro.engine.cards import FRONTS, SUITS, Card, card_of, hand_order
from longplay.games.balatro.engine.discarding import discard_cards
from longplay.games.balatro.engine.hands import HANDS
from longplay.games.balatro.engine.inventory import gain, refresh, remove_doomed
from longplay.games.balatro.engine.joker import COMMON, Arrivals, acting_in
from longplay.games.balatro.engine.pools import give, random_joker, random_voucher
from longplay.games.balatro.engine.prices import reprice_reroll
from longplay.games.balatro.engine.run import (
    BLIND_SELECT,
    GAME_OVER,
    ROUND_EVAL,
    SELECTING_HAND,
    Earning,
    Run,
    Wanted,
)
from longplay.games.balatro.engine.scoring import held_repeats, play_cards
from longplay.games.balatro.engine.streams import by_id

RENT = 3


def enter_blind_selection(run: Run) -> None:
    run.phase = BLIND_SELECT
    draw_orbital_hands(run)


def draw_orbital_hands(run: Run) -> None:
    if run.ante not in run.orbital_hands:
        visible = run.visible_hands()
        drawn = tuple([run.streams.pick("orbital", visible) for _ in range(3)])
        run.orbital_hands = {**run.orbital_hands, run.ante: drawn}


def skip(run: Run) -> None:
    run.skips += 1
    tags.gain_tag(run, tags.skip_tag(run, len(run.outcomes)))
    run.outcomes += ("SKIPPED",)
    tags.fire_all(run, tags.INSTANT)
    fire_choice_tags(run)


def fire_choice_tags(run: Run) -> None:
    """A tag that opens a pack holds up the others until this is called again."""
    while run.phase == BLIND_SELECT and tags.fire_one(run, tags.CHOICE):
        pass


def select(run: Run) -> None:
    run.phase = SELECTING_HAND
    run.round += 1
    refill(run)
    run.hands_played = run.discards_used = run.paid_rerolls = 0
    run.round_plays, run.saved = {}, False
    run.free_rerolls = run.passives.free_rerolls
    reprice_reroll(run)
    run.blind = run.rule = blinds.on_deck(run)
    run.target = blinds.target_of(run, run.blind, run.ante)
    run.rule.start(run)
    stone_cards = _blind_jokers(run) if "blind_selected" in run.acting else []
    run.rule.after_jokers(run)
    if run.passives.no_boss:
        blinds.disable_boss(run)
    run.pile = run.streams.shuffled(f"nr{run.ante}", run.pile)
    for card in stone_cards:
        gain(run, card)
    tags.fire_all(run, tags.ROUND_START)
    _draw(run, blinds.DEAL)


def refill(run: Run) -> None:
    run.hands_left = max(1, run.hands_per_round)
    run.discards_left = max(0, run.discards_per_round)


def _blind_jokers(run: Run) -> list[Card]:
    """Let the jokers act on the new blind. Returns the cards that join the pile once shuffled."""
    arrivals = Arrivals()
    for slot in range(len(run.jokers)):
        if joker := acting_in(run.jokers, slot, "blind_selected"):
            joker.blind_selected(run, arrivals)
    for _ in range(arrivals.jokers):
        gain(run, random_joker(run, "rif", COMMON))
    remove_doomed(run)
    return [
        card_of(run.new_id(), run.streams.pick("marb_fr", FRONTS), "stone")
        for _ in range(arrivals.stone_cards)
    ]


def _draw(run: Run, occasion: str) -> None:
    if not run.hand and run.hand_size == 0:
        run.phase = GAME_OVER
        return
    _take(run, run.rule.draw_count(run), occasion)
    if occasion == blinds.DEAL:
        for joker in run.reacting("dealt"):
            joker.dealt(run)
    size = run.hand_size
    run.rule.after_draw(run, occasion)
    _top_up(run, size)
    if not run.hand and not run.pile:
        _end_round(run)


def _take(run: Run, count: int, occasion: str) -> None:
    if count <= 0 or not run.pile:
        return
    drawn = run.pile[: -count - 1 : -1]
    del run.pile[-count:]
    hides = run.rule.hides
    if hidden := [card.id for card in drawn if hides(run, card, occasion)]:
        run.face_down = run.face_down.union(hidden)
    run.hand += drawn
    run.hand.sort(key=hand_order)


def _top_up(run: Run, old_size: int) -> None:
    size = run.hand_size
    if size > old_size:
        _take(run, min(size - old_size, size - len(run.hand)), blinds.TOP_UP)


def settle(run: Run, old_hand_size: int) -> None:
    """Follow up a sale, or the use of a consumable, in the middle of a round."""
    if run.phase != SELECTING_HAND:
        return
    if run.passives.no_boss:
        blinds.disable_boss(run)
    _top_up(run, old_hand_size)
    if run.chips >= run.target:
        _end_round(run)
    elif not run.hand:
        _draw(run, blinds.TOP_UP)


def discard(run: Run, cards: list[Card]) -> None:
    run.forced = None
    discard_cards(run, cards, by_player=True)
    run.discards_left -= 1
    run.discards_used += 1
    _draw(run, blinds.AFTER_DISCARD)


def play(run: Run, cards: list[Card]) -> None:
    run.last_score = play_cards(run, cards)
    run.chips += run.last_score.total
    run.discarded += run.in_play
    run.in_play = []
    run.hands_played += 1
    run.total_hands += 1
    if run.chips >= run.target or run.hands_left == 0:
        _end_round(run)
    else:
        _draw(run, blinds.AFTER_PLAY)


def _end_round(run: Run) -> None:
    _round_end_jokers(run)
    if run.chips < run.target and not run.saved:
        run.phase = GAME_OVER
        return
    run.unused_discards += run.discards_left
    for card in run.hand:
        if (card.enhancement == "gold" or card.seal == "blue") and not run.debuffed(card):
            _held_at_round_end(run, card)
    run.pile, run.hand, run.discarded = [*run.discarded, *run.hand, *run.pile], [], []
    run.outcomes += ("DEFEATED",)
    run.played_this_ante |= run.played_this_round
    run.played_this_round = frozenset()
    if run.blind.is_boss:
        run.won = run.won or run.ante == blinds.FINAL_ANTE
        run.ox_hand = max(reversed(run.hand_table), key=run.plays.__getitem__)
        run.ante += 1
        run.played_this_ante = frozenset()
        draw_voucher(run)
    run.round_hand_size, run.rerolls_from_zero = 0, False
    reprice_reroll(run)
    draw_wanted(run)
    _fix_payout(run)
    blinds.lift_rule(run)
    run.phase = ROUND_EVAL


def _round_end_jokers(run: Run) -> None:
    for joker in run.jokers:
        if not joker.debuffed:
            joker.round_end(run)
        if joker.rental:
            run.money -= RENT
        if joker.perishable:
            joker.perishable -= 1
            if joker.perishable == 0:
                refresh(run)
    remove_doomed(run)


def _held_at_round_end(run: Run, card: Card) -> None:
    for _ in range(1 + held_repeats(run, card)):
        if card.enhancement == "gold":
            run.money += 3
        if card.seal == "blue" and run.last_hand:
            give(run, HANDS[run.last_hand].planet)


def draw_voucher(run: Run) -> None:
    run.ante_voucher = random_voucher(run, f"Voucher{run.ante}").key


def draw_wanted(run: Run) -> None:
    pick, ante = run.streams.pick, run.ante
    ancient = pick(f"anc{ante}", [suit for suit in SUITS if suit != run.wanted.ancient_suit])
    if cards := sorted([card for card in run.pile if card.rank], key=by_id):
        idol, mail = pick(f"idol{ante}", cards), pick(f"mail{ante}", cards)
        castle = pick(f"cas{ante}", cards)
        run.wanted = Wanted(idol.rank, idol.suit, mail.rank, castle.suit, ancient)
    else:
        run.wanted = Wanted(ancient_suit=ancient)


def _fix_payout(run: Run) -> None:
    deck = run.deck
    steps = min(run.money // 5, run.interest_cap) if deck.interest and run.money >= 5 else 0
    lines = [
        (run.blind.name, 0 if run.saved else blinds.reward_of(run, run.blind)),
        ("Hands left", run.hands_left * deck.dollars_per_hand),
        ("Discards left", run.discards_left * deck.dollars_per_discard),
        *[(joker.name, joker.payout(run)) for joker in run.reacting("payout")],
        ("Interest", steps * (1 + run.passives.interest)),
    ]
    run.payout = tuple([Earning(source, dollars) for source, dollars in lines if dollars])
    if run.blind.is_boss:
        tags.fire_all(run, tags.BOSS_PAYOUT)
        if deck.boss_tag:
            tags.gain_tag(run, tags.TAGS[deck.boss_tag])


def cash_out(run: Run) -> None:
    run.pile = run.streams.shuffled(f"cashout{run.ante}", run.pile)
    run.money += sum([line.dollars for line in run.payout])
    run.chips = 0.0
    refill(run)
    if run.blind.is_boss:
        run.outcomes = ()
        tags.draw_skip_tags(run)
        blinds.draw_boss(run)
    shop.open_shop(run)


def leave_shop(run: Run) -> None:
    for joker in run.reacting("shop_left"):
        joker.shop_left(run)
    shop.clear_shop(run)
    enter_blind_selection(run)
