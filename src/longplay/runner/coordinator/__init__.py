"""Owns the records, the pace, the budget and the display, and keeps the workers going."""
