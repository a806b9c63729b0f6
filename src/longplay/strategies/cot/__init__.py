"""Ask for reasoning, and then an action after a label."""
