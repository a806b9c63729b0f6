"""BalatroBot's JSON-RPC protocol, both ways: `server` offers it, and `live` plays through it."""
