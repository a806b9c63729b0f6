"""The built-in strategies: how a model is asked, and how its reply is read."""
