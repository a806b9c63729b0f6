"""From records to scores and leaderboards."""
