"""Keep a plan from turn to turn."""
