"""TextWorld: text adventures with free-form commands."""
