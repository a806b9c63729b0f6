"""Balatro: poker hands, jokers and a shop, against ever higher targets."""
