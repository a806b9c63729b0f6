"""BabyAI: one-line missions in a small grid world, on stock Minigrid."""

import os

# Minigrid imports pygame, which greets on standard output. Here, this comes before either.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
