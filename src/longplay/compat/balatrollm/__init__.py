"""The `balatrollm` command, of both its generations."""
