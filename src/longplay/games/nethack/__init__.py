"""NetHack, and the engine and text that MiniHack shares with it."""
