"""A person at the terminal, in the place of a model."""
