"""The rows of a leaderboard."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from fractions import Fraction

import msgspec

from longplay.analysis.grouping import Group, groups_of
from longplay.analysis.labels import labels_of
from longplay.analysis.scores import Estimate, game_score, overall_score
from longplay.records.reader import Stored
from longplay.records.stats import Stats


class GameResult(msgspec.Struct, frozen=True):
    score: float | None
    standard_error: float | None
    episodes: int  # finished
    unfinished: int
    tasks: int


class Row(msgspec.Struct, frozen=True, kw_only=True):
    """A model, a strategy and their settings. Figures are of finished episodes; None is unknown."""

    model: str
    strategy: str
    label: str
    caveat: str
    protocol: str
    version: str
    max_steps: int | None
    # Rows with the same `field` played the same tasks by the same rules, and only they are ranked
    # against each other. A row with unfinished episodes has no rank.
    field: int
    rank: int | None
    score: float | None
    standard_error: float | None
    episodes: int
    unfinished: int
    games: dict[str, GameResult]
    wins: int
    finish_reasons: dict[str, int]
    steps: int
    invalid_steps: int
    replies: int
    empty_replies: int
    cut_off_replies: int
    blocked_replies: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    # The totals that some replies did not report, and that are therefore too low.
    partial: list[str]

    @property
    def name(self) -> str:
        return f"{self.model}@{self.label}" if self.label else self.model


def rows_of(stored: Stored) -> list[Row]:
    """By field, the one with the most tasks first, and then best first."""
    groups = groups_of(stored)
    fields: dict[Hashable, list[tuple[Group, str]]] = defaultdict(list)
    for group, label in zip(groups, labels_of(groups), strict=True):
        fields[_field_of(group)].append((group, label))
    ordered = sorted(fields.values(), key=lambda members: _field_order(members[0][0]))
    return [
        row
        for number, members in enumerate(ordered, start=1)
        for row in _ranked([_row(group, label, number) for group, label in members])
    ]


def _field_of(group: Group) -> Hashable:
    seeds = set(group.episodes.values())
    in_game = Counter(game for game, _, _ in seeds)
    in_task = Counter((game, task) for game, task, _ in seeds)
    # More seeds leave a score comparable; more weight on one task does not.
    weights = frozenset((key, Fraction(count, in_game[key[0]])) for key, count in in_task.items())
    rules = frozenset((game, setup.game_settings.identity) for game, setup in group.games.items())
    return group.setup.version, group.setup.protocol, group.setup.max_steps, rules, weights


def _field_order(group: Group) -> tuple[int, str, str, int]:
    tasks = {(game, task) for game, task, _ in group.episodes.values()}
    return -len(tasks), group.setup.version, group.setup.protocol, group.setup.max_steps or 0


def _ranked(rows: list[Row]) -> list[Row]:
    def merit(row: Row) -> float:
        # Rounded, so that the order of adding floats cannot break a tie.
        return -1.0 if row.score is None else round(row.score, 9)

    whole = [merit(row) for row in rows if not row.unfinished]
    rows.sort(key=lambda row: (row.unfinished > 0, -merit(row), row.name, row.strategy))
    ranks = [None if row.unfinished else 1 + sum(m > merit(row) for m in whole) for row in rows]
    return [msgspec.structs.replace(row, rank=rank) for row, rank in zip(rows, ranks, strict=True)]


def _row(group: Group, label: str, field: int) -> Row:
    setup = group.setup
    games = {game: _game_result(group, game) for game in sorted(group.games)}
    overall = overall_score([Estimate(game.score, game.standard_error) for game in games.values()])
    stats = [run.stats for run in group.runs if run.stats is not None]
    measures = {
        "input_tokens": "input_tokens",
        "output_tokens": "output_tokens",
        "cost": "total_cost",
    }
    totals = {name: _total(stats, measure) for name, measure in measures.items()}
    tokens_in, tokens_out = totals["input_tokens"], totals["output_tokens"]
    return Row(
        model=setup.model,
        strategy=setup.strategy,
        label=label,
        caveat=setup.caveat,
        protocol=setup.protocol,
        version=setup.version,
        max_steps=setup.max_steps,
        field=field,
        rank=None,
        score=overall.score,
        standard_error=overall.standard_error,
        episodes=len(stats),
        unfinished=sum(game.unfinished for game in games.values()),
        games=games,
        wins=sum(each.won for each in stats),
        finish_reasons=dict(Counter(each.finish_reason for each in stats).most_common()),
        steps=sum(each.steps for each in stats),
        invalid_steps=sum(each.calls.error + each.calls.failed for each in stats),
        replies=sum(each.replies.total for each in stats),
        empty_replies=sum(each.replies.empty for each in stats),
        cut_off_replies=sum(each.replies.cut_off for each in stats),
        blocked_replies=sum(each.replies.blocked for each in stats),
        input_tokens=None if tokens_in is None else round(tokens_in),
        output_tokens=None if tokens_out is None else round(tokens_out),
        cost=totals["cost"],
        partial=[
            name
            for name, measure in measures.items()
            if totals[name] is not None and any(each.unknown.get(measure) for each in stats)
        ],
    )


def _game_result(group: Group, game: str) -> GameResult:
    planned = {episode: task for episode, (of, task, _) in group.episodes.items() if of == game}
    finished = [(run.config, run.stats) for run in group.runs if run.stats is not None]
    finished = [(config, stats) for config, stats in finished if config.game == game]
    results = [(config.task, config.seed, stats.progress) for config, stats in finished]
    return GameResult(
        *game_score(results, group.setup.protocol),
        episodes=len(finished),
        unfinished=len(planned.keys() - {config.id for config, _ in finished}),
        tasks=len(set(planned.values())),
    )


def _total(stats: Sequence[Stats], measure: str) -> float | None:
    known = [value for each in stats if (value := each.total.get(measure)) is not None]
    return math.fsum(known) if known else None
