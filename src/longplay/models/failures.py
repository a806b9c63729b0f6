"""Sorts a failed HTTP exchange into a kind of failure, by its status and its body."""

import email.utils
import math
import time
from collections.abc import Mapping

from longplay.core.errors import Failure

_OVERFLOW_SIGNS = (
    "context_length_exceeded",
    "maximum context length",
    "maximum model length",
    "available context size",
    "exceed context limit",
    "prompt is too long",
    "input is too long",
    "maximum number of tokens",
    "too many input tokens",
    "prompt length",
    "input_too_large",
)
_EMPTY_ACCOUNT_SIGNS = ("insufficient_quota", "credit_balance", "credit balance", "spend_limit")
_BLOCKED_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")


def classify(status: int, body: str, retry_after_s: float | None) -> Failure:
    body = body.lower()
    if status == 413 or (status in (400, 422) and any(sign in body for sign in _OVERFLOW_SIGNS)):
        return Failure.CONTEXT_OVERFLOW
    if status in (400, 429) and any(sign in body for sign in _EMPTY_ACCOUNT_SIGNS):
        return Failure.OUT_OF_MONEY
    if status == 402:
        return Failure.OUT_OF_MONEY if retry_after_s is None else Failure.RATE_LIMIT
    if status == 429:
        return Failure.RATE_LIMIT
    if status < 300 or status in (408, 409) or status >= 500:
        return Failure.PASSING
    return Failure.SET_UP


def is_blocked(status: int, error_code: object) -> bool:
    """Whether a moderation filter refused the prompt: the model's outcome, not a failure."""
    return status == 400 and error_code in _BLOCKED_CODES


def retry_after_s(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if math.isfinite(seconds) and seconds >= 0:
            return seconds
    try:
        date = email.utils.parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0.0, date.timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
