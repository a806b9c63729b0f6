import pytest
from hypothesis import given
from hypothesis import strategies as st

from longplay import Reply
from longplay.strategies.reading import read_action

ACTIONS = ("go forward", "turn left", "turn right", "north", "far north", "no", "a", "A", "7", "-")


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
    assert read_action(Reply(reply), ACTIONS, "forgiving") == action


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
    assert read_action(Reply(reply), ACTIONS, "forgiving") not in ACTIONS


def test_what_a_cut_off_reply_mentions_is_not_its_answer():
    assert (
        read_action(Reply("If I turn left then", stop="cut_off"), ACTIONS, "forgiving")
        not in ACTIONS
    )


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
    assert read_action(Reply(reply), (), "forgiving") == command


@given(st.text())
def test_letters_keeps_only_letters_spaces_and_colons(text):
    kept = [c for c in text.strip() if (c.isascii() and c.isalpha()) or c.isspace() or c == ":"]
    assert read_action(Reply(text), ACTIONS, "letters") == "".join(kept)


@given(st.sampled_from(ACTIONS[:5]), st.text(" \n*\"'`.!"), st.text(" \n*\"'`.!"))
def test_punctuation_around_an_action_never_changes_it(action, before, after):
    assert read_action(Reply(before + action.upper() + after), ACTIONS, "forgiving") == action
