"""Games on small boards, given as rows without their border."""

import longplay


def bordered(rows):
    edge = " ".join("#" * (len(rows[0].split()) + 2))
    return [edge, *(f"# {row} #" for row in rows), edge]


def puzzle(*rows, protocol="standard", **options):
    game = longplay.make("babaisai", "goto_win", protocol, board=bordered(rows), **options)
    game.reset(1)
    return game
