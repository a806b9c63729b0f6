"""Which episode a person plays next."""

import dataclasses
import itertools
import logging

import msgspec

from longplay.records import paths
from longplay.records.config import episode_id
from longplay.records.reader import read_results
from longplay.runner.planning.assignments import Assignment, assignments_of
from longplay.runner.planning.plan import Plan

_log = logging.getLogger("longplay")


def next_episode(plan: Plan) -> list[Assignment]:
    """The first that is not finished: each of everyone's seeds, on every task in turn.

    A seed that the plan names is played again instead, as its next repeat.
    """
    assignments = assignments_of(plan)
    folder = paths.model_folder(plan.runs_folder, assignments[0].planned)
    runs = read_results([folder]).runs if folder.is_dir() else []
    finished = {run.config.id for run in runs if run.stats is not None}
    for index in itertools.count():
        for each in assignments:
            game = each.game.cls
            seed = game.read_seed(plan.seeds[0]) if plan.seeds else game.default_seed(index)
            repeat = index + 1 if plan.seeds else 1
            if episode_id(each.planned.identity, seed, repeat) not in finished:
                _log.info(f"{game.name}, {each.planned.task}, seed {seed}.")
                planned = msgspec.structs.replace(each.planned, episodes=[(seed, repeat)])
                return [dataclasses.replace(each, planned=planned)]
    raise AssertionError("only finitely many episodes are finished")
