"""The Jinja environment in which every prompt is rendered."""

from typing import Any

import jinja2
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

_MAX_REPEATED_ITEMS = 1_000_000
_MAX_POWER_BITS = 10_000


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if _is_huge(operator, left, right):
            raise SecurityError(f"the result of {operator} is too large")
        return super().call_binop(context, operator, left, right)


def _is_huge(operator: str, left: Any, right: Any) -> bool:
    match operator, left, right:
        case "**", int(), int():
            return bool(left.bit_length() * right > _MAX_POWER_BITS)
        case ("*", str() | list() | tuple() as items, int() as times) | (
            "*",
            int() as times,
            str() | list() | tuple() as items,
        ):
            return len(items) * times > _MAX_REPEATED_ITEMS
    return False


SANDBOX = _Sandbox(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
# These two draw from the global random generator, which would break replay.
del SANDBOX.filters["random"], SANDBOX.globals["lipsum"]
