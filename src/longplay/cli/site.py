"""The last step of `bench --site` and of `demo`."""

import shlex
from collections.abc import Collection, Sequence
from pathlib import Path

from longplay.cli import exits
from longplay.core.printable import printable
from longplay.records.results import Stored
from longplay.runner.planning.plan import Plan
from longplay.runner.revival import Plugins


def publish(
    stored: Stored,
    runs: Sequence[str],
    site: Path,
    benchmarks: Path,
    draw_with: Plugins | None = None,
    told: Collection[str] = (),
) -> int:
    """Writes the site and says how to open it. Problems that were `told` are not told again."""
    from longplay.dashboard.static import write_site

    places = [Path(place).expanduser() for place in runs] or [Plan().runs_folder]
    problems = write_site(stored, places, site, benchmarks, draw_with)
    for problem in problems:
        if problem not in told:
            exits.tell(f"{problem}.")
    command = f"python3 -m http.server --bind 127.0.0.1 -d {shlex.quote(str(site))}"
    print(f"The site is in {printable(str(site))}. To see it at http://127.0.0.1:8000/, run:")
    print(f"  {printable(command)}", flush=True)
    return exits.UNFINISHED if problems else exits.DONE
