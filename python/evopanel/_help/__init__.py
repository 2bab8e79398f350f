"""Lets help() stand alone, though several calls share an argument or an attribute.

In a docstring's list of parameters or attributes, a line of bare names stands for their entries in the text
files beside this one.
"""

import inspect
import re
from annotationlib import Format
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

_FILES = {"Parameters": "arguments.txt", "Other Parameters": "arguments.txt", "Attributes": "attributes.txt"}
_SECTION = re.compile(rf"^({'|'.join(_FILES)})\n-+\n.*?(?=\n\n|\Z)", re.MULTILINE | re.DOTALL)
_BARE_NAMES = re.compile(r"^\w+(, \w+)*$(?!\n[ -])", re.MULTILINE)


@cache
def _entries(file: str) -> dict[str, str]:
    text = Path(__file__).with_name(file).read_text("utf-8").strip()
    return {entry.split()[0]: entry for entry in re.split(r"\n(?=\S)", text)}


def _with_default(entry: str, parameter: inspect.Parameter | None) -> str:
    default = parameter.default if parameter else None
    if default is inspect.Parameter.empty:
        return entry
    return entry.replace("\n", ", optional\n" if default is None else f", default {default!r}\n", 1)


def _expanded(owner: Any, section: re.Match[str]) -> str:
    entries = _entries(_FILES[section[1]])
    parameters: Mapping[str, inspect.Parameter] = {}
    if section[1] == "Parameters":
        parameters = inspect.signature(owner, annotation_format=Format.FORWARDREF).parameters

    def entry(name: str) -> str:
        is_argument = section[1] != "Attributes"
        return _with_default(entries[name], parameters.get(name)) if is_argument else entries[name]

    return _BARE_NAMES.sub(lambda line: "\n".join(map(entry, line[0].split(", "))), section[0])


def explained[Thing](thing: Thing) -> Thing:
    """Completes the docstring of a function, or those of a class and of its own methods."""
    methods = filter(inspect.isfunction, vars(thing).values()) if inspect.isclass(thing) else ()
    for owner in (thing, *methods):
        if owner.__doc__:
            owner.__doc__ = _SECTION.sub(partial(_expanded, owner), owner.__doc__)
    return thing
