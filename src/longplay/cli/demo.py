from pathlib import Path

from longplay.cli import exits
from longplay.cli.run import play
from longplay.runner.planning.plan import read_plan


def demo(*, runs: str = "runs") -> int:
    """Have a small local model and the baselines play a few short episodes.

    It needs no key, server or GPU. The first use downloads the model (270 MB).

    Args:
        runs: Where the records go. Default: runs.
    """
    status = play(read_plan(Path(__file__).with_name("demo.yaml"), {"runs": runs}))
    exits.tell(f"Every request, reply and picture is in {runs}. Next: longplay run --help")
    return status
