"""Plays many episodes on one event loop. It writes no record and decides no retry itself."""
