"""The text of docs/commands.md, from the commands' own help."""

from longplay.cli.main import app


def reference():
    _, _, commands = app.generate_docs(output_format="markdown").partition("\n## longplay ")
    heading = "# Commands\n\nWritten by `make docs`, from what `--help` prints.\n"
    return f"{heading}\n## longplay {commands.rstrip()}\n"
