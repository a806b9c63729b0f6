"""A protocol is a named set of option values. Code tests the options, never the name.

Each game and strategy declares its own values under `protocols`. The defaults of its options are
those of `standard`.
"""

from collections.abc import Mapping
from typing import Any

from longplay.core.errors import unknown

# Rises only when a change can move scores. Results of different versions are never mixed.
BENCHMARK_VERSION = "2.0.0"

CLASSIC = "classic"
STANDARD = "standard"
PROTOCOLS = (STANDARD, CLASSIC)

ByProtocol = Mapping[str, Mapping[str, Any]]


def values_under(protocol: str, table: ByProtocol) -> Mapping[str, Any]:
    if protocol not in PROTOCOLS:
        raise unknown("protocol", protocol, PROTOCOLS)
    return table.get(protocol, {})
