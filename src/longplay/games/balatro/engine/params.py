"""Reading a method's parameters, which come from outside, the way BalatroBot reads them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from longplay.games.balatro.engine.errors import BAD_REQUEST, RefusalError

# Far above any index or sum of money, and small enough that no arithmetic on it overflows.
LARGEST = 10**15
_LONGEST_QUOTE = 40

T = TypeVar("T")
Reader = Callable[[str, Any], Any]


def read(params: Any, readers: Mapping[str, Reader]) -> dict[str, Any]:
    """The known parameters that are present. Others are ignored, and null counts as absent."""
    if not isinstance(params, (dict, Mapping)):
        # Lua writes an empty object as [].
        if params is None or params == []:
            return {}
        raise RefusalError(BAD_REQUEST, "The parameters must be a JSON object.")
    found = {}
    for name, reader in readers.items():
        if (value := params.get(name)) is not None:
            found[name] = reader(name, value)
    return found


def integer(name: str, value: Any) -> int:
    if not _is_integer(value):
        raise RefusalError(BAD_REQUEST, f"`{name}` must be a whole number of at most 15 digits.")
    return int(value)


def integers(name: str, value: Any) -> list[int]:
    if not isinstance(value, (list, tuple)) or not all(map(_is_integer, value)):
        raise RefusalError(BAD_REQUEST, f"`{name}` must be a list of indices, such as [0, 2].")
    return list(map(int, value))


def boolean(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise RefusalError(BAD_REQUEST, f"`{name}` must be true or false.")
    return value


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise RefusalError(BAD_REQUEST, f"`{name}` must be a string.")
    return value


def one_of(given: Mapping[str, Any], *names: str) -> str:
    """The one name among `names` that is given."""
    present = [name for name in names if name in given]
    if len(present) != 1:
        listed = ", ".join(f"`{name}`" for name in names)
        raise RefusalError(BAD_REQUEST, f"Give exactly one of {listed}.")
    return present[0]


def at(row: Sequence[T], index: int, where: str) -> T:
    if not 0 <= index < len(row):
        valid = f"its indices are 0 to {len(row) - 1}" if row else "it is empty"
        raise RefusalError(BAD_REQUEST, f"There is no index {index} in {where}: {valid}.")
    return row[index]


def chosen(row: Sequence[T], indices: Sequence[int], where: str) -> list[T]:
    """The entries at `indices`, in the order of the row."""
    if len(set(indices)) != len(indices):
        raise RefusalError(BAD_REQUEST, "An index is given twice. Name each card once.")
    return [at(row, index, where) for index in sorted(indices)]


def quoted(value: Any) -> str:
    """Outside text, safe to put in a reason."""
    return ascii(value[:_LONGEST_QUOTE]) if isinstance(value, str) else f"({type(value).__name__})"


def _is_integer(value: Any) -> bool:
    whole = type(value) is int or (type(value) is float and value.is_integer())
    return whole and -LARGEST < value < LARGEST
