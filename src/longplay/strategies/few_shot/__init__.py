"""Show recorded episodes before the one being played."""
