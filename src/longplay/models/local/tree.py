"""A prompt and its possible endings as one tree of tokens, so that one pass scores them all."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

Tokens = Sequence[int]


@dataclass(frozen=True)
class Tree:
    """Tokens in slots, depth first. Endings that begin alike share their slots.

    Slot `j` is slot `i` or one of its ancestors exactly if `j <= i < ends[j]`.
    """

    tokens: list[int]
    positions: list[int]
    ends: list[int]
    # For each token of each ending: the slot that predicts it, the token, the ending's index.
    predictions: list[tuple[int, int, int]]


def grow_tree(prompt: Tokens, endings: Sequence[Tokens]) -> Tree:
    tokens, positions = list(prompt), list(range(len(prompt)))
    parents = list(range(-1, len(prompt) - 1))
    children: dict[tuple[int, int], int] = {}
    predictions = []
    # In sorted order, each subtree is finished before the next is begun.
    for index, ending in sorted(enumerate(endings), key=lambda pair: list(pair[1])):
        slot = len(prompt) - 1
        predictions.append((slot, ending[0], index))
        # An ending's last token is only predicted, so it needs no slot.
        for token, following in itertools.pairwise(ending):
            if (slot, token) not in children:
                children[slot, token] = len(tokens)
                tokens.append(token)
                positions.append(positions[slot] + 1)
                parents.append(slot)
            slot = children[slot, token]
            predictions.append((slot, following, index))
    ends = list(range(1, len(tokens) + 1))
    for slot in reversed(range(1, len(tokens))):
        ends[parents[slot]] = max(ends[parents[slot]], ends[slot])
    return Tree(tokens, positions, ends, predictions)


def shared_length(first: Tokens, second: Tokens) -> int:
    """How many tokens the two begin with alike."""
    differing = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
