import io
import pickle
import re
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from longplay import InputError
from longplay.strategies.few_shot import npz_files
from longplay.strategies.few_shot.pickles import pickled_array
from tests.games.installed import needs
from tests.strategies.cases import demonstrate, messages, spied
from tests.support.runs import folders, plugin


def shown(**settings):
    """The text of the first request's demonstrations."""
    (request, _), *_ = spied("random", **{"strategy": "few_shot", "max_steps": 1} | settings)
    return "\n".join(each.text for each in request.messages).partition("Your own game starts")[0]


def walks_shown(**settings):
    return re.findall(r"(\w+ \d+): square 0 at time 0", shown(**settings))


def options(**values):
    return {"strategy_options": {"few_shot": values}}


def test_classic_has_balrogs_layout(play, server):
    demonstrate(game_options={"walk": {"length": 2}})
    play(strategy="few_shot", protocol="classic", max_steps=1)
    (_, instructions), *lesson, (_, current) = messages(server, 1)
    assert re.fullmatch(r"(?s)Walk right.*study this recorded game.*", instructions)
    assert lesson == [
        ("user", "=== Recorded game 1 ==="),
        ("user", "Observation:\nnear 8: square 0 at time 0"),
        ("assistant", "right"),
        ("user", "Observation:\nnear 8: square 1 at time 1"),
        ("assistant", "right"),
        ("user", "=== End of recorded game 1 ==="),
        ("user", "=== Your own game starts here ==="),
    ]
    assert current.startswith("Current Observation:\nstatus 0\nnear 1:")


def test_the_best_episode_of_the_task_is_shown_but_never_its_own_level(here):
    demonstrate(task=["near", "far"], compress=True)
    demonstrate(seed=2, max_steps=1)
    assert walks_shown(seed=1) == ["near 8"]
    assert walks_shown(seed=8) == ["near 9"]
    assert walks_shown(seed=8, task="far") == ["far 9"]


def test_each_option_takes_effect(here):
    demonstrate(seed=[7, 8, 9], runs="elsewhere")
    usual = {"demonstrations": "elsewhere", "examples": 3}
    assert walks_shown(**options(**usual)) == ["near 7", "near 8", "near 9"]
    text = shown(**options(**usual, example_messages=10, example_status=True))
    assert re.findall(r"status (\d)", text) == ["0", "1", "2", "3", "0"]
    assert text.count("=== End") == 2


def test_an_invalid_reply_is_shown_as_what_the_game_played(play, server):
    server.answer_in_turn("dance", "right")
    play(seed=8, runs="demonstrations")
    assert re.search(r"time 0\nwait\n", shown())


def test_other_runs_and_another_place_leave_the_episodes_as_they_are(play, server):
    demonstrate(runs="runs")
    play(strategy="few_shot", **options(demonstrations="runs"))
    paid = len(server.requests)
    demonstrate(runs="runs", seed=10)
    demonstrate(runs="runs", seed=2, max_steps=1)
    demonstrate(runs="runs", game=plugin("Stroll"), task="park", model="baseline/random")
    shutil.copytree("runs", "copy")
    Path("copy/._stray.npz").touch()
    (folders("copy")[0] / "config.json").write_text("{")
    play(strategy="few_shot", **options(demonstrations="copy"))
    assert len(server.requests) == paid
    demonstrate(runs="runs", seed=3)
    play(strategy="few_shot", **options(demonstrations="runs"))
    assert len(server.requests) == 2 * paid


def test_a_fork_is_no_demonstration_and_so_changes_no_plan(play, server, command):
    server.answer_in_turn("right", "jump off")
    (parent,) = play(seed=7, runs="demonstrations").folders
    play(strategy="few_shot")
    flags = ("--game", plugin("Walk"), "--model", "baseline/expert", "--workers", 0)
    assert command("fork", parent, "--at", 2, *flags).status == 0
    server.requests.clear()
    play(strategy="few_shot")
    assert server.requests == []


def test_without_any_the_error_has_a_command_that_makes_some(command):
    plan = ["run", "--game=babaisai", "--workers=0", "--max-steps=2"]
    few_shot = [*plan, "--model=baseline/random", "--strategy=few_shot", "--task=goto_win"]
    status, _, err = command(*few_shot)
    assert (status, folders()) == (2, [])
    mend = shlex.split(re.search(r"(?s)`longplay run (.*?)`", err)[1])
    assert command("run", *mend, *plan[2:], "--task=goto_win", "--task=make_win").status == 0
    assert command(*few_shot).status == 0


def test_its_own_level_is_not_shown_even_if_there_is_no_other(play, server):
    demonstrate(seed=1)
    with pytest.raises(InputError, match="only demonstrations of another level"):
        play(strategy="few_shot")
    assert server.requests == []


def write_npz(folder, seed, text=None, save=np.savez_compressed, **arrays):
    path = Path("demonstrations", folder, f"deep/20241201T225823-seed{seed}-rew1.00-len3.npz")
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [{"long_term_context": f"{text or folder} {seed} row {row}"} for row in range(4)]
    usual = {
        "text": np.array(rows),
        "action": np.array(["", "left", "right", "never"]),
        "reward": np.zeros(4),
        "terminated": np.array([False, False, True, False]),
        "truncated": np.zeros(4, bool),
    }
    save(path, **usual | arrays)
    return path


@pytest.mark.parametrize(
    "arrays",
    [
        {},
        {"save": np.savez, "image": np.array([print])},
        {
            "action": np.array([None, np.str_("left"), "right", "never"]),
            "terminated": np.array([None, np.False_, np.False_, np.False_]),
            "truncated": np.array([np.nan, 0, 1, 0]),
        },
    ],
)
def test_balrogs_files_are_read_up_to_the_first_finished_row(arrays, here):
    write_npz("Walk/near", 13, "w", **arrays)
    assert re.findall(r"w 13 row (\d)\n(\w+)", shown()) == [("0", "left"), ("1", "right")]


def test_baba_is_ai_is_shown_another_task(here):
    write_npz("babaisai/env/goto_win", 8)
    plan = {"game": "babaisai", "task": "goto_win", "seed": 1}
    with pytest.raises(InputError, match="only demonstrations of another task"):
        shown(**plan)
    write_npz("babaisai/env/make_win", 8)
    assert "env/make_win 8" in shown(**plan)


@pytest.mark.slow
def test_textworlds_levels_repeat_after_25_seeds(here):
    needs("textworld")
    for seed in (26, 51, 52):
        write_npz("textworld/the_cooking_game", seed)
    assert "game 52 row" in shown(game="textworld", task="the_cooking_game", seed=1)


@pytest.mark.slow
def test_nethacks_files_are_under_nle(here):
    needs("nethack")
    write_npz("nle/NetHackChallenge-v0", 8)
    assert "v0 8 row 0" in shown(game="nethack", task="NetHackChallenge-v0", seed=1)


@pytest.mark.slow
def test_a_boxoban_level_is_not_shown_under_another_seed(here, boxoban_levels):
    needs("minihack")
    plan = {"game": "minihack", "task": "MiniHack-Boxoban-Hard-v0", "max_steps": 1}
    plan["game_options"] = {"minihack": {"level": 0}}
    demonstrate(**plan)
    with pytest.raises(InputError, match="only demonstrations of another level"):
        shown(**plan, seed=1)
    assert "Recorded game 1" in shown(**plan | {"game_options": {"minihack": {"level": 1}}}, seed=1)


class Marker:
    def __reduce__(self):
        return open, ("ran", "w")


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"text": np.array([Marker()] * 4)}, "would run '.*open'"),
        ({"text": np.array([{"x": 1}] * 4)}, "lacks its action's name or its long_term_context"),
        ({"action": np.array(["left"])}, "differ in length"),
        ({"action": np.zeros((4, 2))}, "not one list"),
        ({"truncated": np.zeros(300_000, bool)}, "at most 200,000"),
        ({"text": np.array([{"long_term_context": "x" * 3_000_000}] * 4)}, "over 5,000,000"),
    ],
)
def test_a_bad_file_is_named_and_nothing_in_it_runs(arrays, message, here):
    path = write_npz("walk/near", 13)
    np.savez_compressed(path, **dict(np.load(path, allow_pickle=True)) | arrays)
    with pytest.raises(InputError, match=f"{path.name} cannot be used: .*{message}"):
        shown()
    assert not Path("ran").exists()


def test_a_damaged_or_huge_archive_is_refused(here, monkeypatch):
    path = write_npz("walk/near", 13)
    monkeypatch.setattr(npz_files, "MAX_ARRAY_BYTES", 100)
    with pytest.raises(InputError, match="over 100 bytes"):
        shown()
    zipfile.ZipFile(path, "w").close()
    with pytest.raises(InputError, match="no array named text"):
        shown()
    path.write_text("not an archive")
    with pytest.raises(InputError, match="not a zip file"):
        shown()


PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@given(st.lists(PLAIN, max_size=4), st.sampled_from([3, 4, 5]))
def test_plain_data_comes_back_as_pickle_would_give_it(items, protocol):
    array = np.fromiter(items, object, len(items))
    assert pickled_array(io.BytesIO(pickle.dumps(array, protocol))) == items


@given(st.integers(0, 200), st.binary(min_size=1, max_size=4))
def test_a_spoilt_pickle_gives_a_list_or_a_value_error(place, junk):
    data = pickle.dumps(np.array([{"long_term_context": np.str_("a")}, None]), 4)
    try:
        items = pickled_array(io.BytesIO(data[:place] + junk + data[place + 1 :]))
    except ValueError:
        return
    assert isinstance(items, list)
