"""Why an action was not played."""

from typing import Final, Literal

ErrorName = Literal["BAD_REQUEST", "INVALID_STATE", "NOT_ALLOWED"]

BAD_REQUEST: Final = "BAD_REQUEST"
INVALID_STATE: Final = "INVALID_STATE"
NOT_ALLOWED: Final = "NOT_ALLOWED"


class RefusalError(Exception):
    """An action is illegal, and nothing has changed.

    `name` is BalatroBot's name for the error. `reason` is meant for the player, and gives away
    nothing that the player cannot see.
    """

    def __init__(self, name: ErrorName, reason: str) -> None:
        super().__init__(name, reason)
        self.name = name
        self.reason = reason

    def __str__(self) -> str:
        return self.reason
