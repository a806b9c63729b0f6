"""A player that sees the true state and always does the nearest thing that needs doing."""

from typing import NamedTuple

from longplay.games.textworld.choices import CUTS, KITCHEN, KNIFE, taking
from longplay.games.textworld.facts import Facts
from longplay.games.textworld.interpreter import Position

_APPLIANCES = {"fried": "stove", "roasted": "oven", "grilled": "BBQ"}


class _Job(NamedTuple):
    room: str
    command: str


def expert_command(facts: Facts, position: Position) -> str:
    routes = _routes(facts, position)
    if facts.target is None:
        choices = [_cooking_jobs(facts, position)]
    else:
        keys = [key for lock, key in facts.keys.items() if position.lids[lock] == "locked"]
        choices = [_fetching([facts.target], facts, position), _fetching(keys, facts, position)]
    for jobs in choices:
        if within_reach := [job for job in jobs if job.room in routes]:
            job = min(within_reach, key=lambda job: len(routes[job.room]))
            return [*routes[job.room], job.command][0]
    return "look"


def _cooking_jobs(facts: Facts, position: Position) -> list[_Job]:
    items = position.items
    if "meal" in items:
        return _fetching(["meal"], facts, position) or [_Job(position.room, "eat meal")]
    wanted = [name for name, item in items.items() if name == KNIFE and item.place is not None]
    jobs = []
    for ingredient in facts.recipe:
        item = items[ingredient.name]
        if item.place is not None:
            wanted.append(ingredient.name)
            continue
        if item.cutting != ingredient.cutting and KNIFE not in wanted:
            command = f"{CUTS[ingredient.cutting]} {ingredient.name} with {KNIFE}"
            jobs.append(_Job(position.room, command))
        if item.cooking != ingredient.cooking:
            appliance = _APPLIANCES[ingredient.cooking]
            jobs.append(_Job(facts.fixtures[appliance], f"cook {ingredient.name} with {appliance}"))
    return [*jobs, *_fetching(wanted, facts, position)] or [_Job(KITCHEN, "prepare meal")]


def _fetching(names: list[str], facts: Facts, position: Position) -> list[_Job]:
    jobs = []
    for name in names:
        if name not in position.items or (place := position.items[name].place) is None:
            continue
        opening = _opening(place, facts, position)
        if opening is not None:
            commands = [*opening, taking(name, facts, position)]
            jobs.append(_Job(facts.fixtures.get(place, place), commands[0]))
    return jobs


def _routes(facts: Facts, position: Position) -> dict[str, list[str]]:
    """The fewest commands to each room that the keys in hand lead to."""
    routes: dict[str, list[str]] = {position.room: []}
    waiting = [position.room]
    for room in waiting:
        for way in facts.exits[room]:
            opening = _opening(way.door, facts, position)
            if opening is None:
                continue
            route = [*routes[room], *opening, f"go {way.direction}"]
            if way.room not in routes or len(route) < len(routes[way.room]):
                routes[way.room] = route
                waiting.append(way.room)
    return routes


def _opening(name: str | None, facts: Facts, position: Position) -> list[str] | None:
    """What it takes to get through or into something. None if its key is not in hand."""
    if name is None or position.lids.get(name, "open") == "open":
        return []
    if position.lids[name] == "closed":
        return [f"open {name}"]
    key = facts.keys.get(name, "")
    if key in position.items and position.items[key].place is None:
        return [f"unlock {name} with {key}", f"open {name}"]
    return None
