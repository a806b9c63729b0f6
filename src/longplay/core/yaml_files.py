"""Reading the YAML files that users write, with no surprises and within limits."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from longplay.core.errors import InputError
from longplay.core.options import usual_key
from longplay.core.printable import printable
from longplay.core.text_files import read_text

MAX_DEPTH = 32
# Counted with every alias written out.
MAX_VALUES = 500_000

_WORDS = {
    **dict.fromkeys(("", "~", "null"), None),
    **dict.fromkeys(("true", "yes", "on"), True),
    **dict.fromkeys(("false", "no", "off"), False),
}
# Text copied from a web page has no-break spaces, which YAML would take for part of a name.
_LAYOUT = re.compile("^[- \xa0]+|:[ \xa0]+", re.MULTILINE)
# Decimal only: YAML's own rules would read 010 as 8, and 1:30 as 90.
_WHOLE = re.compile(r"[-+]?[0-9](_?[0-9]){0,17}")
_FRACTION = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")


def read_yaml(path: Path, text_keys: Collection[str] = (), *, only_at_top: bool = False) -> Any:
    """The file as plain data. A value, or list of values, under one of `text_keys` stays text.

    With `only_at_top`, keys of the same name further in are read like any other.
    """
    try:
        text = _LAYOUT.sub(lambda found: found[0].replace("\xa0", " "), read_text(path))
        documents = list(yaml.compose_all(text, _Composer))
        values = [_Reader(text_keys, only_at_top).value(document) for document in documents]
    except yaml.MarkedYAMLError as error:
        # Never the line itself, which may hold a key.
        mark = error.problem_mark or error.context_mark
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise InputError(f"{place}: {_explained(error)}") from None
    except yaml.YAMLError:
        raise InputError(f"{path} holds a control character. Is it a YAML file?") from None
    values = [value for value in values if value is not None]
    if len(values) > 1:
        raise InputError(f"{path} holds several YAML documents. Remove the --- between them.")
    return values[0] if values else None


def _explained(error: yaml.MarkedYAMLError) -> str:
    problem = printable(error.problem or "", 200)
    if isinstance(error, _RefusedError):
        return problem
    if "'\\t'" in problem:
        return "YAML does not allow a tab here. Use spaces."
    if "'`'" in problem:
        return "YAML does not allow a backtick here. Remove any ``` line, or quote the value."
    return f"not valid YAML ({problem}). Check the indentation, quotes and brackets."


class _RefusedError(yaml.MarkedYAMLError):
    def __init__(self, problem: str, mark: Any) -> None:
        super().__init__(problem=problem, problem_mark=mark)


def _too_deep(mark: Any) -> _RefusedError:
    return _RefusedError(f"nested over {MAX_DEPTH} levels deep. Flatten it.", mark)


class _Composer(yaml.BaseLoader):
    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise _too_deep(parent.start_mark)
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


class _Reader:
    def __init__(self, text_keys: Collection[str], only_at_top: bool) -> None:
        self._text_keys, self._only_at_top = text_keys, only_at_top
        self._values_read = 0

    def value(self, node: yaml.Node, depth: int = 0, as_text: bool = False) -> Any:
        self._values_read += 1
        if self._values_read > MAX_VALUES:
            problem = f"the file has over {MAX_VALUES:,} values, with aliases. Shorten it."
            raise _RefusedError(problem, node.start_mark)
        if depth > MAX_DEPTH:
            raise _too_deep(node.start_mark)
        if not node.tag.endswith((":str", ":seq", ":map")):
            raise _RefusedError("YAML tags are not supported. Remove the tag.", node.start_mark)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth + 1)
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _plain_value(node.value, as_text)
        return [self.value(item, depth + 1, as_text) for item in node.value]

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        text_keys = () if self._only_at_top and depth > 1 else self._text_keys
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _RefusedError("a key must be a name.", key.start_mark)
            if key.value in own:
                problem = f"{key.value[:80]!r} is given twice. Keep one."
                raise _RefusedError(problem, key.start_mark)
            own[key.value] = self.value(value, depth, usual_key(key.value) in text_keys)
        bases = own.pop("<<", [])
        for base in bases if isinstance(bases, list) else [bases]:
            if not isinstance(base, dict):
                raise _RefusedError("<< must name a mapping.", node.start_mark)
            own = base | own
        return own


def _plain_value(text: str, as_text: bool) -> Any:
    if as_text:
        return None if text in ("", "~", "null") else text
    if _WHOLE.fullmatch(text):
        return int(text)
    if len(text) < 100 and _FRACTION.fullmatch(text):
        return float(text)
    return _WORDS.get(text.lower(), text)
