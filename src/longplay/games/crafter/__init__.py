"""Crafter: an open-world survival game."""
