from pathlib import Path

from longplay import api
from longplay.analysis.episodes import episode_in, forks_beside
from longplay.cli import exits
from longplay.runner.planning.forks import Forking


def fork(
    run: str,
    /,
    *,
    at: int,
    action: list[str] | None = None,
    model: list[str] | None = None,
    strategy: list[str] | None = None,
    repeats: int | None = None,
    game: list[str] | None = None,
    max_steps: int | None = None,
    history: int | None = None,
    images: int | None = None,
    temperature: float | None = None,
    extra_body: str | None = None,
    prompts: str | None = None,
    base_url: str | None = None,
    budget: float | None = None,
    prices: str | None = None,
    workers: int | None = None,
    runs: str | None = None,
    dry_run: bool | None = None,
) -> int:
    """Go on from a step of a recorded episode, paying only for the new steps.

    Args:
        run: The episode's folder.
        at: The first step to play anew.
        action: Play this at that step, before the model takes over; repeatable.
    """
    flags = {key: value for key, value in locals().items() if key not in ("run", "at", "action")}
    parent = episode_in(Path(run).expanduser())
    forking = Forking(parent, at, action or (), flags)
    results = api.run_plan(forking.plan, quiet=False, resolve=forking.assignments)
    if forking.plan.dry_run:
        return exits.DONE
    return exits.after_play(results, forks_beside(parent, results.folders))
