"""Baba Is AI: a puzzle whose rules are word tiles on the board."""
