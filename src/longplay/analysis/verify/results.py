"""Checks every episode of some results, and accounts for those that cannot be checked."""

import contextlib
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from longplay.analysis.grouping import groups_of
from longplay.analysis.verify.episode import Depth, Finding, Status, check_episode
from longplay.analysis.verify.processes import Orders, check_apart
from longplay.core.figures import counted
from longplay.core.printable import printable
from longplay.records.results import Origin, Stored
from longplay.runner.revival import Plugins

_DEPTHS = {
    Depth.REPLIES: "every state and score, and each action from its reply",
    Depth.ACTIONS: "every state and score, but not that the actions follow from the replies",
}


@dataclass(frozen=True)
class Verification:
    findings: Sequence[tuple[Path, Finding]]
    # Episodes of other tools, which do not replay. A summary counts as those that it speaks of.
    imported: int
    # Planned, and without a folder.
    missing: int
    set_aside: int
    problems: Sequence[str]

    @property
    def total(self) -> int:
        return len(self.findings) + self.imported + self.missing

    def holds(self, least: Depth | None = None) -> bool:
        """Whether every episode verified; with `least`, at that depth."""
        sound = sum(least in (None, each.depth) for each in self._with(Status.VERIFIED))
        return sound == self.total and not self.problems

    def to_text(self) -> str:
        failures = [
            f"FAILED {folder}: {finding.reason}."
            for folder, finding in self.findings
            if finding.status is Status.FAILED
        ]
        verified = len(self._with(Status.VERIFIED))
        heading = f"Verified {verified:,} of {counted(self.total, 'episode')}."
        return "\n".join(map(printable, [*failures, heading, *(f"  {n}" for n in self._notes())]))

    def to_json(self) -> str:
        statuses = Counter(finding.status for _, finding in self.findings)
        depths = Counter(finding.depth for finding in self._with(Status.VERIFIED))
        content = {
            "total": self.total,
            **{status.value: statuses[status] for status in Status},
            "imported": self.imported,
            "missing": self.missing,
            "set_aside": self.set_aside,
            "depths": {depth.value: depths[depth] for depth in Depth},
            "episodes": [
                {"folder": str(folder), **msgspec.to_builtins(finding)}
                for folder, finding in self.findings
            ],
            "problems": self.problems,
        }
        return json.dumps(content, indent=2)

    def _with(self, status: Status) -> list[Finding]:
        return [finding for _, finding in self.findings if finding.status is status]

    def _notes(self) -> Iterator[str]:
        verified = self._with(Status.VERIFIED)
        for depth, meaning in _DEPTHS.items():
            if some := [each for each in verified if each.depth is depth]:
                yield f'{len(some):,} at the depth "{depth}": {meaning}.'
                yield from (f"  {count:,}: {reason}." for reason, count in _reasons(some))
        for reason, count in _reasons(self._with(Status.NOT_CHECKED)):
            yield f"{count:,} NOT CHECKED: {reason}."
        for count, what in (
            (self.imported, "NOT CHECKED: imported from another tool, whose records do not replay"),
            (len(self._with(Status.FAILED)), "FAILED"),
            (len(self._with(Status.UNFINISHED)), "unfinished, and sound as far as recorded"),
            (self.missing, "planned, and not there"),
            (sum(each.has_other_prompts for each in verified), "had prompts that are not ours"),
            (self.set_aside, "more set aside by the runner, and neither scored nor checked"),
            (len(self.problems), "more could not be read"),
        ):
            if count:
                yield f"{count:,} {what}."


def verify_results(
    stored: Stored,
    orders: Orders,
    workers: int,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Verification:
    """With no workers it replays in this process, where a crash or a hang does stop the rest."""
    # Also with workers, so that a misspelt name is refused at once.
    plugins = Plugins(orders.games, orders.strategies)
    # Copies too: only one of them is scored, and nothing says that they are the same.
    folders = [run.folder for run in stored.runs if run.imported is None]
    findings: list[tuple[Path, Finding]] = []
    here = (check_episode(folder, plugins, orders.deepest) for folder in folders)
    with contextlib.redirect_stdout(sys.stderr):  # a game may print
        checks = check_apart(folders, orders, workers) if workers else here
        with contextlib.closing(checks):
            on_progress(0, len(folders))
            for folder, finding in zip(folders, checks, strict=True):
                findings.append((folder, finding))
                on_progress(len(findings), len(folders))
    imported, missing = 0, set[str]()
    for group in groups_of(stored):
        if group.origin is Origin.LONGPLAY:
            missing |= group.episodes.keys() - {run.config.id for run in group.runs}
        else:
            summary = group.submission.summary if group.submission else None
            imported += max(len(group.runs), summary.overall.episodes if summary else 0)
    return Verification(findings, imported, len(missing), len(stored.set_aside), stored.problems)


def _reasons(findings: Iterable[Finding]) -> list[tuple[str, int]]:
    return Counter(finding.reason for finding in findings if finding.reason).most_common()
