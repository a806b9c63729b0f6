"""Ask for one action between two tags."""
