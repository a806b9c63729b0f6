"""Ask for reasoning, and then an action between two tags."""
