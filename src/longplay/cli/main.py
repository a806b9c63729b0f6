"""The `longplay` command."""

import importlib.metadata

from cyclopts import App, Parameter

from longplay.cli import bench, check, compare, demo, export, listing, report, run, serve, verify
from longplay.cli.exits import run_and_exit

app = App(
    name="longplay",
    help="Measures how well language and vision models play long games, and shows why.",
    version=lambda: importlib.metadata.version("longplay"),
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False, json_list=False),
    suppress_keyboard_interrupt=False,
)
app.command(run.run)
app.command(report.report)
app.command(compare.compare)
app.command(bench.bench)
app.command(verify.verify)
app.command(export.export)
app.command(listing.list_, name="list")
app.command(demo.demo)
app.command(check.check)
app.command(serve.serve)
app.register_install_completion_command()


def main() -> None:
    run_and_exit(app)
