"""Reading what happened in any `Run`, a line at a time.

Nothing is read until it is asked for. A missing file gives nothing, and so does a torn last line.
Damage before the end raises `DamagedError`, after what precedes it has been yielded.
"""

from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from longplay.core.game import Observation
from longplay.records import paths
from longplay.records.imported import balatrollm_steps, balrog_steps
from longplay.records.journal import Journal
from longplay.records.json_files import DamagedError, read_json
from longplay.records.lines import StepLine
from longplay.records.moves import Exchange, Move, exchanges_in
from longplay.records.results import Origin, Run

T = TypeVar("T")


def moves_of(run: Run) -> Iterator[Move]:
    """Every step, refused ones too."""
    if run.imported is None:
        return _named(run, _own_moves(run))
    if run.origin is Origin.BALROG:
        return balrog_steps.moves_in(run, run.imported.file)
    if not run.imported.has_logs:
        return iter(())
    is_old = run.origin is Origin.BALATROLLM_V0
    read = balatrollm_steps.old_moves_in if is_old else balatrollm_steps.new_moves_in
    return _named(run, read(run.folder))


def exchanges_of(run: Run) -> Iterator[Exchange]:
    """Every request, with its response. BALROG records neither."""
    if run.imported and (run.origin is Origin.BALROG or not run.imported.has_logs):
        return iter(())
    return _named(run, exchanges_in(run.folder))


def manifest_of(run: Run) -> dict[str, Any]:
    """The strategy's name, description, author, version and tags. Raises `DamagedError`."""
    if run.imported is None:
        found = read_json(run.folder / paths.STRATEGY, dict[str, Any])
    else:
        found = dict(run.imported.manifest or {})
    blank = {
        "name": run.config.strategy,
        "description": "",
        "author": "",
        "version": "",
        "tags": [],
    }
    return {key: found.get(key, usual) for key, usual in blank.items()}


def _named(run: Run, items: Iterator[T]) -> Iterator[T]:
    try:
        yield from items
    except (DamagedError, OSError) as error:
        raise DamagedError(f"{run.folder}: {error}") from None


def _own_moves(run: Run) -> Iterator[Move]:
    yield from map(_move, Journal(run.folder / paths.GAMESTATES, StepLine))


def _move(line: StepLine) -> Move:
    observation, state = line.observation, line.game_state_after
    if observation is None:
        try:
            observation = msgspec.convert(state, Observation)
        except msgspec.ValidationError as error:
            raise DamagedError(f"step {line.step} has no observation: {error}") from None
    return Move(
        number=line.step,
        action=line.action,
        accepted=line.accepted,
        fallback=line.fallback,
        refusal=line.refusal,
        reasoning=line.reasoning,
        observation=observation,
        state=None if line.observation is None else state,
        reward=line.reward,
        progress=line.progress,
        custom_id=line.custom_id,
        function=line.function,
        given=line.given,
    )
