"""Rows as text for a terminal."""

import itertools
from collections.abc import Iterator, Sequence

from longplay.analysis.rows import GameResult, Row
from longplay.core import figures
from longplay.core.printable import printable
from longplay.core.tables import table

_HEADING = ["#", "Model", "Strategy", "Score", "Episodes", "Won", "Invalid", "Tokens", "Cost"]
# A share of replies above which the score says more about a limit than about the model.
_WORRYING_SHARE = 0.05


def leaderboard(rows: Sequence[Row]) -> str:
    fields = [list(field) for _, field in itertools.groupby(rows, lambda row: row.field)]
    parts = [part for field in fields for part in _tables(field)]
    notes = [printable(note) for row in rows for note in _notes(row)]
    if len(fields) > 1:
        notes.append("The tables differ in tasks or rules, so their scores cannot be compared.")
    return "\n\n".join([*parts, *(["\n".join(notes)] if notes else [])])


def _tables(rows: list[Row]) -> Iterator[str]:
    first = rows[0]
    games = [
        f"{name} ({figures.counted(game.tasks, 'task')})" for name, game in first.games.items()
    ]
    limit = f", at most {figures.counted(first.max_steps, 'step')}" if first.max_steps else ""
    title = f"{', '.join(games)}; {first.protocol} protocol v{first.version}{limit}"
    yield f"{printable(title)}\n{table([_HEADING, *map(_cells, rows)], (0, 3, 4, 5, 6, 7, 8))}"
    if len(first.games) > 1:
        by_game = [[_name(row), row.strategy, *map(_score, row.games.values())] for row in rows]
        heading = ["By game", "", *first.games]
        yield table([heading, *by_game], range(2, len(heading)))


def _cells(row: Row) -> list[str]:
    known = [count for count in (row.input_tokens, row.output_tokens) if count is not None]
    lacks_tokens = len(known) == 1 or {"input_tokens", "output_tokens"} & set(row.partial)
    return [
        "-" if row.rank is None else str(row.rank),
        _name(row),
        row.strategy,
        _score(row),
        f"{row.episodes}/{row.episodes + row.unfinished}",
        str(row.wins),
        f"{row.invalid_steps / row.steps:.1%}" if row.steps else figures.UNKNOWN,
        f"{'>' if lacks_tokens else ''}{figures.count(sum(known) if known else None)}",
        f"{'>' if 'cost' in row.partial else ''}{figures.dollars(row.cost)}",
    ]


def _name(row: Row) -> str:
    return f"{row.name} ({row.caveat})" if row.caveat else row.name


def _score(result: Row | GameResult) -> str:
    if result.score is None:
        return figures.UNKNOWN
    error = figures.UNKNOWN if result.standard_error is None else f"{result.standard_error:.1f}"
    return f"{result.score:.1f} ± {error:>4}"


def _notes(row: Row) -> Iterator[str]:
    who = f"{row.name}, {row.strategy}"
    if row.unfinished:
        yield f"{who}: not ranked; its score leaves out {row.unfinished:,} unfinished."
    if overflows := row.finish_reasons.get("context_overflow"):
        yield (
            f"{who}: {figures.counted(overflows, 'episode')} ended by outgrowing the model's "
            "context. Lower --history or --max-tokens, or give the server a longer context."
        )
    for count, what in (
        (row.cut_off_replies, "cut off. Raise --max-tokens"),
        (row.empty_replies, "empty. If the model reasons at length, raise --max-tokens"),
        (row.blocked_replies, "blocked by the provider's filter"),
    ):
        if count > _WORRYING_SHARE * row.replies:
            yield f"{who}: {count / max(count, row.replies):.0%} of replies were {what}."
