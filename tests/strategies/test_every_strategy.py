"""What holds for every strategy."""

import asyncio
import re
from itertools import pairwise

import pytest

import longplay
from longplay import Step, Turn
from longplay.core.plugin import install_command
from longplay.core.registry import GAMES
from longplay.core.registry import STRATEGIES as REGISTRY
from tests.strategies.cases import PROTOCOLS, STRATEGIES, TABLE, demonstrate, run, spied
from tests.support.runs import actions, folders, only_folder, plugin, read
from tests.support.tiny_llama import write_tiny_llama

FILTERED = ("naive", "cot", "few_shot")
TASKS = {"minihack": "MiniHack-Quest-Easy-v0", "textworld": "the_cooking_game"}
NATIVE = ("minihack", "nethack", "textworld")
INSTALLED = [
    pytest.param(game, id=game.name, marks=[pytest.mark.slow] * (game.name in NATIVE))
    for game in GAMES.working()
    if install_command(game) is None
]


def as_read(action, strategy, protocol, has_tools):
    is_filtered = protocol == "classic" and strategy in FILTERED and not has_tools
    return re.sub(r"[^A-Za-z\s:]", "", action) if is_filtered else action


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("game", INSTALLED)
def test_every_legal_action_is_read_back_as_it_was_meant(game, protocol):
    task = TASKS.get(game.name, game.tasks[0])
    with longplay.make(game.name, task, protocol) as made:
        turn = Turn.of(made, 1, "Play.", Step(made.reset(game.default_seed(0))), None)
        legal = made.legal_actions()

    async def read_back(cls, action):
        async def ask(request):
            return request.reply_that_plays(action)

        return (await cls(options, prompts).act(turn, ask)).action

    with asyncio.Runner() as runner:
        for name in set(STRATEGIES) - {"few_shot"}:
            cls = REGISTRY.find(name).cls
            options, prompts = cls.options_under(protocol, {}), cls.own_prompts()
            played = [runner.run(read_back(cls, action)) for action in legal]
            assert played == [as_read(action, name, protocol, turn.tools) for action in legal], name


@pytest.mark.slow
@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("game", INSTALLED)
def test_baselines_play_every_game_through_every_strategy(game, protocol, here):
    task = TASKS.get(game.name, game.tasks[0])
    plan = {"game": game.name, "task": task, "protocol": protocol, "max_steps": 4, "episodes": 1}
    shown = game.tasks[-1] if game.name == "babaisai" else task
    demonstrate(
        **plan | {"task": shown, "episodes": None},
        model="baseline/random",
        seed=game.default_seed(1),
    )
    with longplay.make(game.name, task, protocol) as made:
        made.reset(game.default_seed(0))
        instructions, has_tools = made.instructions, bool(made.tools())
    for model in ("random", "expert") if task in game.expert_tasks else ("random",):
        calls = spied(model, **plan, strategy=STRATEGIES, runs=model)
        assert len(folders(model)) == len(STRATEGIES)
        for folder in folders(model):
            config = read(folder, "config.json")
            meant = [action for request, action in calls if request.conversation == config["id"]]
            assert meant
            assert actions(folder) == [
                as_read(action, config["strategy"], protocol, has_tools) for action in meant
            ]
        for request, _ in calls:
            assert "".join(each.text for each in request.messages).count(instructions) == 1


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_expert_wins_a_game_of_commands_through_every_strategy(protocol, here):
    demonstrate(game=TABLE)
    run(model="baseline/expert", game=TABLE, strategy=STRATEGIES, protocol=protocol)
    winning = ['play {"cards": [0, 1]}', "next_round"] * 2
    assert [actions(folder) for folder in folders()] == [winning] * len(STRATEGIES)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("game", [plugin("Walk"), TABLE], ids=["names", "commands"])
def test_the_embedded_model_plays_through_every_strategy(game, protocol, here):
    model = f"local/{write_tiny_llama(here / 'tiny')}"
    demonstrate(game=game, max_steps=1)
    run(model=model, game=game, strategy=STRATEGIES, protocol=protocol, max_steps=1)
    assert len(folders()) == len(STRATEGIES)
    for folder in folders():
        scores = read(folder, "responses.jsonl")[0]["raw"]["log_likelihoods"]
        assert actions(folder) == [max(scores, key=scores.get)]


def parts(request):
    return [(each.role, part) for each in request.messages for part in each.parts]


def long_walk(strategy, protocol, **settings):
    if strategy == "few_shot":
        demonstrate()
    far = {"walk": {"length": 99}}
    calls = spied("expert", strategy=strategy, protocol=protocol, game_options=far, **settings)
    assert len(calls) == 40
    return [request for request, _ in calls]


@pytest.mark.parametrize(
    ("protocol", "settings"),
    [("standard", {}), ("standard", {"images": 3, "history": 6}), ("classic", {})],
)
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_reused_parts_are_just_those_shared_with_the_last_request_or_the_next(
    strategy, protocol, settings, here
):
    written = None
    for request, following in pairwise(long_walk(strategy, protocol, **settings)):
        pairs = enumerate(zip(parts(request), parts(following), strict=False))
        shared = next(index for index, (one, other) in pairs if one != other)
        fixed = request.reused_parts[0]
        # After a drop, the window may open with the same action by chance.
        lasting = shared if shared > fixed + 1 or shared in request.reused_parts else fixed
        assert fixed <= shared
        assert list(request.reused_parts) == sorted({fixed, written or fixed, lasting})
        written = lasting
        assert "".join(each.text for each in request.messages).count("Walk right") == 1


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_roles_alternate_under_standard_and_the_templates_are_recorded(strategy, here):
    for request in long_walk(strategy, "standard"):
        roles = [message.role for message in request.messages]
        assert roles == ["user", *["assistant", "user"] * (len(roles) // 2)]
    assert {"request", "observation"} <= set(read(only_folder(), "strategy.json")["templates"])
