from typing import Annotated

from cyclopts import Group, Parameter

from longplay import api
from longplay.analysis.results import in_brief
from longplay.cli import exits
from longplay.runner.planning.plan import Plan, read_plan

_WHAT = Parameter(group=Group("What to play", sort_key=1))
_RULES = Parameter(group=Group("Settings that affect scores", sort_key=2))
_HOW = Parameter(group=Group("Settings that do not", sort_key=3))


def run(
    plan: str | None = None,
    /,
    *,
    model: Annotated[list[str] | None, _WHAT] = None,
    strategy: Annotated[list[str] | None, _WHAT] = None,
    suite: Annotated[list[str] | None, _WHAT] = None,
    game: Annotated[list[str] | None, _WHAT] = None,
    task: Annotated[list[str] | None, _WHAT] = None,
    seed: Annotated[list[str] | None, _WHAT] = None,
    episodes: Annotated[int | None, _WHAT] = None,
    repeats: Annotated[int | None, _WHAT] = None,
    until_settled: Annotated[bool | None, _WHAT] = None,
    margin: Annotated[float | None, _WHAT] = None,
    protocol: Annotated[str | None, _RULES] = None,
    max_steps: Annotated[int | None, _RULES] = None,
    max_episode_tokens: Annotated[int | None, _RULES] = None,
    max_episode_cost: Annotated[float | None, _RULES] = None,
    history: Annotated[int | None, _RULES] = None,
    images: Annotated[int | None, _RULES] = None,
    temperature: Annotated[float | None, _RULES] = None,
    max_tokens: Annotated[int | None, _RULES] = None,
    reasoning_effort: Annotated[str | None, _RULES] = None,
    thinking_budget: Annotated[int | None, _RULES] = None,
    extra_body: Annotated[str | None, _RULES] = None,
    prompts: Annotated[str | None, _RULES] = None,
    base_url: Annotated[str | None, _HOW] = None,
    api_key: Annotated[str | None, _HOW] = None,
    header: Annotated[list[str] | None, _HOW] = None,
    budget: Annotated[float | None, _HOW] = None,
    prices: Annotated[str | None, _HOW] = None,
    max_episode_time: Annotated[float | None, _HOW] = None,
    timeout: Annotated[float | None, _HOW] = None,
    retries: Annotated[int | None, _HOW] = None,
    concurrency: Annotated[int | None, _HOW] = None,
    requests_per_minute: Annotated[float | None, _HOW] = None,
    tokens_per_minute: Annotated[float | None, _HOW] = None,
    workers: Annotated[int | None, _HOW] = None,
    hang_timeout: Annotated[float | None, _HOW] = None,
    ray: Annotated[str | None, _HOW] = None,
    compress: Annotated[bool | None, _HOW] = None,
    screenshots: Annotated[bool | None, _HOW] = None,
    runs: Annotated[str | None, _HOW] = None,
    dry_run: Annotated[bool | None, _HOW] = None,
) -> int:
    """Play a plan, or what is left of it, and print the leaderboard.

    Args:
        plan: A YAML file whose keys are these flags' names. Flags replace its values.
        model: provider/name; repeatable. Default: a small model that runs on this machine.
        strategy: A name, file.py:Name or folder; repeatable. Default: naive; for Balatro, default.
        suite: A named set of tasks, such as balrog or quick.
        game: A name or file.py:Name; repeatable.
        task: A task's name, or a pattern with *; repeatable.
        seed: Play this seed; repeatable. Default: the same first seeds for everyone.
        episodes: Seeds per task. Default: the game's own number. With --until-settled, the most.
        repeats: Plays per seed. Default: 1, or the suite's own.
        until_settled: For two models or strategies: add seeds until one is better, they are within
            the margin, or --budget or --episodes (by default 1,000 over all tasks) is used up.
        margin: For --until-settled: a gap, in points, that is too small to matter. Default: 5.
        protocol: standard (the default), or classic to compare with published scores.
        max_steps: End each episode after this many steps.
        max_episode_tokens: End each episode once it has used this many tokens.
        max_episode_cost: End each episode once it has cost this many US dollars.
        history: How many recent observations the model sees. Default: 16.
        images: How many recent pictures the model sees. Default: 0.
        temperature: Sampling temperature.
        max_tokens: The most output tokens in a reply.
        reasoning_effort: Such as low, medium or high.
        thinking_budget: Tokens for reasoning, for models that take a number.
        extra_body: Further fields of every request, as a JSON object.
        prompts: A folder of templates to use in place of the built-in ones.
        base_url: The server's address, such as http://localhost:8000/v1.
        api_key: The server's key. The provider's variable keeps it out of your shell's history.
        header: A further HTTP header, as "Name: value"; repeatable.
        budget: The most US dollars that the plan may cost, earlier invocations included.
        prices: A YAML file of US dollars a million tokens, by model.
        max_episode_time: Seconds after which an episode is left unfinished.
        timeout: Seconds to wait for a reply before trying again. Default: 600.
        retries: How often to try a failed request again. Default: 7.
        concurrency: Episodes in flight for each model. Default: 32.
        requests_per_minute: A cap for each model.
        tokens_per_minute: A cap for each model.
        workers: Processes that play. Default: up to one per core. 0 plays in this one.
        hang_timeout: Seconds that one step's code may take. Default: 60.
        ray: Play on the Ray cluster at this address, or auto.
        compress: Compress the JSONL files of finished episodes with zstd.
        screenshots: Keep a picture of every step.
        runs: Where the records go. Default: runs.
        dry_run: Say what would be played, and stop.
    """
    flags = {name: value for name, value in locals().items() if name != "plan"}
    return play(read_plan(plan, flags))


def play(plan: Plan) -> int:
    try:
        results = api.run_plan(plan, quiet=False)
    except api.RefusedInPlayError as error:
        if error.results and any(row.episodes for row in error.results.rows):
            exits.after_play(error.results, in_brief(error.results))
        raise
    if plan.dry_run:
        return exits.DONE
    status = exits.after_play(results, in_brief(results))
    return exits.UNFINISHED if results.settlement and not results.settlement.settled else status
