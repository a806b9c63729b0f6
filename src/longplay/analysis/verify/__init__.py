"""Checks recorded episodes by playing them again. docs/publishing.md says what that proves."""
