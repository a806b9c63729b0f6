"""Folders in whole runs."""

import shutil

import pytest

import longplay
from longplay import InputError
from tests.strategies.cases import calling
from tests.strategies.folders.making import OLD_TOOLS, folder
from tests.support.runs import actions, folders, only_folder, plugin, read

BALATRO = {"game": "balatro", "task": "RED/WHITE", "episodes": 1, "quiet": True, "workers": 0}


def test_the_three_kinds_of_call_are_counted(play, server):
    good = calling(("discard", {"cards": [0], "reasoning": "Low."}))
    server.answer_in_turn("Hm.", good, calling(("set", {"money": 999})))
    play(**BALATRO, strategy=str(folder("mine")), protocol="classic", images=1)
    run = only_folder()
    stats, about = read(run, "stats.json"), read(run, "strategy.json")
    assert stats["calls"] == {"successful": 1, "error": 1, "failed": 3, "total": 5}
    assert (stats["finish_reason"], run.parts[-4]) == ("bad_moves", "mine")
    assert (about["author"], about["version"]) == ("Zoë", "1.2")
    assert about["templates"]["STRATEGY.md.jinja"] == "Win."
    assert "discard" in about["templates"]["TOOLS.json"]
    (message,) = server.requests[0].body["messages"]
    assert [part["type"] for part in message["content"]] == ["text"] * 3 + ["image_url"]


def test_a_broken_folder_costs_nothing(play, server):
    with pytest.raises(InputError, match="in the state SHOP"):
        play(**BALATRO, strategy=str(folder("mine", state="{{ G.a.b if G.state == 'SHOP' }}")))
    assert (server.requests, folders()) == ([], [])


def test_a_moved_folder_has_been_played_and_an_edited_one_has_not(here):
    plan = BALATRO | {"model": "baseline/random", "max_steps": 3}
    longplay.run(**plan, strategy=str(folder("a/mine")))
    shutil.move("a", "b")
    longplay.run(**plan, strategy="b/mine")
    assert len(folders()) == 1
    longplay.run(**plan, strategy=str(folder("c/mine", strategy="Lose.")))
    assert len(folders()) == 2


def test_a_folder_plays_no_game_without_a_state(play):
    with pytest.raises(InputError, match="cannot play"):
        play(game=plugin("Walk"), strategy="default")


@pytest.mark.parametrize("workers", [0, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("protocol", ["standard", pytest.param("classic", marks=pytest.mark.slow)])
def test_baselines_play_through_every_kind_of_folder(protocol, workers, here):
    strategies = ["default", "naive", str(folder("narrow")), str(folder("old", OLD_TOOLS))]
    plan = BALATRO | {"protocol": protocol, "workers": workers, "max_steps": 40}
    longplay.run(**plan, model=["baseline/expert", "baseline/random"], strategy=strategies)
    runs = {(run.parts[-4], run.parts[-2]): run for run in folders()}
    assert len(runs) == 8
    for (_, model), run in runs.items():
        stats = read(run, "stats.json")
        assert stats["calls"]["successful"] == stats["calls"]["total"]
        assert stats["progress"] > 0 or model == "random"
    for model in ("expert", "random"):
        assert actions(runs["default", model]) == actions(runs["naive", model])
