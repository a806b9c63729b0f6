"""MiniHack: short levels in the NetHack engine."""
