"""What the pages say of forks."""

from longplay.analysis.labels import player_of
from longplay.dashboard.boards import Json
from longplay.dashboard.catalog import Catalog
from longplay.dashboard.rows import play_of
from longplay.records.results import Run


def all_forks(catalog: Catalog) -> list[Json]:
    return [fork_of(catalog, run) for _, run in catalog.episodes.values() if run.config.fork]


def fork_of(catalog: Catalog, run: Run) -> Json:
    """As a line of a table. `parent` is a key, or None if the parent is not among the results."""
    config = run.config
    assert config.fork is not None
    return play_of(run) | {
        "model": player_of(config),
        "strategy": config.strategy,
        "step": config.fork.step,
        "actions": config.fork.actions,
        "parent": catalog.parent_of(run),
        "parent_name": config.fork.parent_name,
    }


def family_of(catalog: Catalog, key: str) -> Json:
    run = catalog.episodes[key][1]
    forks = [fork_of(catalog, each) for each in catalog.forks.get(key, ())]
    return {
        "fork": fork_of(catalog, run) if run.config.fork else None,
        "forks": sorted(forks, key=lambda fork: fork["step"]),
    }
