"""The commands, files and agents of the tools that Longplay replaces, translated into plans."""
