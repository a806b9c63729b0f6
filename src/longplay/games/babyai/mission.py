"""Reading Minigrid's record of a mission."""

from typing import Any

from minigrid.envs.babyai.core import verifier


def clauses(mission: Any) -> list[Any]:
    """One or two, in the order in which they must be done."""
    if isinstance(mission, verifier.BeforeInstr):
        return [mission.instr_a, mission.instr_b]
    if isinstance(mission, verifier.AfterInstr):
        return [mission.instr_b, mission.instr_a]
    return [mission]


def is_half_done(mission: Any) -> bool:
    """Whether the first of two clauses is done."""
    return isinstance(mission, verifier.SeqInstr) and "success" in (mission.a_done, mission.b_done)


def unlocks(thing: Any, door: Any) -> bool:
    return thing is not None and (thing.type, thing.color) == ("key", door.color)
