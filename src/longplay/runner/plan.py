"""What a user asks for, from flags, a YAML file or keywords: one set of names for all three."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from longplay.core.errors import InputError
from longplay.core.game import Seed
from longplay.core.messages import Sampling
from longplay.core.options import Count, Positive, by_field, read_options
from longplay.core.protocols import STANDARD

DEFAULT_MODEL = "local/HuggingFaceTB/SmolLM2-135M-Instruct"
DEFAULT_STRATEGY = "naive"

_LISTS = {
    "model": "models",
    "strategy": "strategies",
    "suite": "suites",
    "game": "games",
    "task": "tasks",
    "seed": "seeds",
}
# A seed such as 0000123 or 1E5, or a model called 3.10, must not turn into a number.
_TEXT_KEYS = {*_LISTS, *_LISTS.values(), "name", "label", "api_key", "reasoning_effort", "runs"}


class ModelSettings(Sampling, frozen=True, kw_only=True):
    """Given for all models at the top of a plan, or for one beside its name."""

    base_url: str | None = None
    api_key: str | None = None
    headers: dict[str, str] | None = None
    concurrency: Positive | None = None
    retries: Annotated[int, msgspec.Meta(ge=0, le=1000)] | None = None
    timeout: Annotated[float, msgspec.Meta(gt=0, le=1e6)] | None = None  # seconds


class ModelEntry(ModelSettings, frozen=True, kw_only=True):
    name: str
    label: str | None = None


class Plan(ModelSettings, frozen=True, kw_only=True):
    models: tuple[ModelEntry, ...] = (ModelEntry(name=DEFAULT_MODEL),)
    strategies: tuple[str, ...] = ()
    suites: tuple[str, ...] = ()
    games: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    seeds: tuple[Seed, ...] = ()
    protocol: str = STANDARD
    episodes: Positive | None = None
    repeats: Positive = 1
    max_steps: Positive | None = None
    history: Count | None = None
    images: Count | None = None
    game_options: dict[str, dict[str, Any]] = {}
    strategy_options: dict[str, dict[str, Any]] = {}
    prompts: str | None = None
    screenshots: bool = False
    runs: str = "runs"
    dry_run: bool = False

    @property
    def runs_folder(self) -> Path:
        return Path(self.runs).expanduser()


def read_plan(file: str | os.PathLike[str] | None, settings: Mapping[str, Any]) -> Plan:
    """The plan in `file`, with `settings` in place of its namesakes. None means not given."""
    values = _values_in(Path(file)) if file is not None else {}
    given = _values(settings)
    if given.keys() & {"suites", "games"}:
        # Naming other games replaces the file's whole choice of what to play.
        values = {key: values[key] for key in values.keys() - {"suites", "games", "tasks"}}
    if given.keys() & {"seeds", "episodes"}:
        values = {key: values[key] for key in values.keys() - {"seeds", "episodes"}}
    return read_options(Plan, values | given, "plan")


def _values_in(file: Path) -> dict[str, Any]:
    from longplay.core.yaml_files import read_yaml

    content = read_yaml(file, _TEXT_KEYS)
    if not isinstance(content, dict):
        raise InputError(f"{file} is not a plan. A plan has lines such as `game: babaisai`.")
    try:
        values = _values(content)
        read_options(Plan, values, "plan")
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    return values


def _values(given: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for key, value in by_field(Plan, given, "plan", _LISTS).items():
        if value is None:
            continue
        if key in _LISTS.values():
            value = _as_list(value, key)
        values[key] = os.fspath(value) if isinstance(value, os.PathLike) else value
    if "models" in values:
        values["models"] = [_model_entry(entry) for entry in values["models"]]
    if isinstance(values.get("protocol"), str):
        values["protocol"] = values["protocol"].lower()
    return values


def _as_list(value: Any, key: str) -> list[Any]:
    is_several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    items = [item for item in (value if is_several else [value]) if item is not None]
    if not items:
        raise InputError(f"The list of {key} is empty. Fill it, or leave it out.")
    # NumPy's integers, as from a range of seeds.
    return [int(item) if hasattr(item, "__index__") else item for item in items]


def _model_entry(entry: Any) -> Any:
    if isinstance(entry, Mapping):
        return by_field(ModelEntry, entry, "model", {"model": "name"})
    return {"name": entry}
