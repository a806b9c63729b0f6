import pytest
from hypothesis import given
from hypothesis import strategies as st

import longplay
from longplay import Observation, Reply, Turn
from longplay.strategies.reading import letters_only, read_labelled, read_tagged
from tests.strategies.table import AT_TABLE, IN_SHOP

ACTIONS = ("go forward", "turn left", "turn right", "north", "far north", "no", "a", "A", "7", "-")
TOOLS = (*AT_TABLE, *IN_SHOP)


def turn(actions=(), tools=()):
    return Turn(1, "", Observation(""), None, actions, None, tools, lambda shape: None)


def read_action(reply, actions, tools=()):
    return longplay.read_action(reply, turn(actions, tools))


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ("Go Forward", "go forward"),
        ('"go forward".', "go forward"),
        ("**go_forward**", "go forward"),
        ("```\ngo forward\n```", "go forward"),
        ("Sure! I will go forward.", "go forward"),
        ("I could turn left or turn right.\nAction: turn right", "turn right"),
        ("To turn left is useless.\n\nturn right", "turn right"),
        ('{"action": "turn left"}', "turn left"),
        ("I run far north", "far north"),
        ("A", "A"),
        ("'a'", "a"),
        ("7.", "7"),
        ("-", "-"),
    ],
)
def test_one_clear_action_is_found(reply, action):
    assert read_action(Reply(reply), ACTIONS) == action


@pytest.mark.parametrize(
    "reply",
    [
        "turn left or turn right",
        "turn left\nturn right",
        "Action: turn left\nAction: turn right",
        "I should not go forward.",
        "I can't go forward",
        "northern lights",
        "This is a wall",
        "turn",
        "",
    ],
)
def test_nothing_is_guessed(reply):
    assert read_action(Reply(reply), ACTIONS) not in ACTIONS


def test_what_a_cut_off_reply_mentions_is_not_its_answer():
    assert read_action(Reply("If I turn left then", stop="cut_off"), ACTIONS) not in ACTIONS


@pytest.mark.parametrize(
    ("reply", "command"),
    [
        ("take half-bag of chips", "take half-bag of chips"),
        ("> open door.", "open door"),
        ("It is shut.\nCommand: open door", "open door"),
        ("I will try `open door` now.", "open door"),
    ],
)
def test_a_free_text_command_is_unwrapped(reply, command):
    assert read_action(Reply(reply), ()) == command


@given(st.text())
def test_letters_keeps_only_letters_spaces_and_colons(text):
    kept = [c for c in text.strip() if (c.isascii() and c.isalpha()) or c.isspace() or c == ":"]
    assert letters_only(text.strip()) == "".join(kept)


@given(st.sampled_from(ACTIONS[:5]), st.text(" \n*\"'`.!"), st.text(" \n*\"'`.!"))
def test_punctuation_around_an_action_never_changes_it(action, before, after):
    assert read_action(Reply(before + action.upper() + after), ACTIONS) == action


@pytest.mark.parametrize(
    ("reply", "command"),
    [
        ("play 0 1", "play 0 1"),
        ("**Play 0, 1**.", "play 0, 1"),
        ("`next_round`", "next_round"),
        ('play {"cards": [0, 1]}', 'play {"cards": [0, 1]}'),
        ('play({"cards":[0]})', 'play {"cards":[0]}'),
        ('```json\nplay {\n  "cards": [0]\n}\n```', 'play {"cards": [0]}'),
        ('buy {"card": 0, "why": "move: play 1"}', 'buy {"card": 0, "why": "move: play 1"}'),
        ('A good hand to play! So: play {"cards": [3]} and hope.', 'play {"cards": [3]}'),
        ("Sure! I will play 0 1 because it is a pair.", "play 0 1"),
        ("I could discard 4.\n\nbuy card 0", "buy card 0"),
        ('{"action": "discard 4"}', "discard 4"),
        ("Nothing to buy, so next_round.", "next_round"),
        # A try at one tool reaches the game, which says what is wrong with it.
        ("play the kings", "play the kings"),
        ('play {"cards": [0,', 'play {"cards": [0,'),
        ("play 0 1 or discard 2", ""),
        ("play 0 1\ndiscard 2", ""),
        ("I will play 2 kings.", ""),
        ("I will play 0 and 1.", ""),
        ("I will play 10, J, Q.", ""),
        ("I should not play 0 1.", ""),
        ('set {"money": 999}', ""),
    ],
)
def test_a_command_with_arguments_is_read_whole_or_not_at_all(reply, command):
    assert read_action(Reply(reply), (), TOOLS) == command


@pytest.mark.parametrize("read", [longplay.read_action, read_labelled, read_tagged])
def test_a_cut_off_command_is_not_played_in_part(read):
    for text in ("play 0 1", "ACTION: play 0 1", "<|ACTION|>play 0 1"):
        assert not read(Reply(text, stop="cut_off"), turn(tools=TOOLS))


PIECES = [
    "play",
    "set",
    "PLAY",
    "di\u017fcard",
    " 0",
    " ",
    "\n",
    "{",
    "}",
    '"',
    ":",
    "ACTION:",
    ".",
]


@given(st.lists(st.sampled_from([*PIECES, "<|ACTION|>", "<|END|>"])).map("".join))
def test_only_a_command_on_offer_reaches_the_game(text):
    for read in (longplay.read_action, read_labelled, read_tagged):
        action = read(Reply(text), turn(tools=TOOLS))
        assert not action or action.lower().startswith("play")
