"""The `longplay` command: one file per subcommand."""
