"""help() stands alone."""

import dataclasses
import inspect
import re

import pytest

import evopanel as ep

PUBLIC = {name: thing for name in ep.__all__ if callable(thing := getattr(ep, name))}
PUBLIC["load_csf"] = ep.datasets.load_csf
NEVER_CALLED = [name for name in PUBLIC if name.endswith("Result") or name == "Model"]
METHODS = {
    method.__qualname__: method
    for thing in PUBLIC.values()
    if inspect.isclass(thing)
    for name, method in inspect.getmembers(thing, inspect.isfunction)
    if not name.startswith("_") and method.__module__.startswith("evopanel")
}
CALLS = {name: thing for name, thing in (PUBLIC | METHODS).items() if name not in NEVER_CALLED}


def entries(thing, heading):
    """The first line of each entry that has a description, by each name in it."""
    section = re.search(rf"^{heading}\n-+\n(.*?)(?=\n\n|\Z)", inspect.getdoc(thing), re.MULTILINE | re.DOTALL)
    lines = re.findall(r"^(\S.*)\n    \S", section[1], re.MULTILINE) if section else []
    return {name.lstrip("*"): line for line in lines for name in line.split(" : ")[0].split(", ")}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_lists_its_arguments_with_defaults_and_what_it_returns(name):
    thing = CALLS[name]
    signature, described = inspect.signature(thing), entries(thing, "Parameters")
    assert set(described) == set(signature.parameters) - {"self"}
    for argument, line in described.items():
        default = signature.parameters[argument].default
        if default not in (None, inspect.Parameter.empty):
            assert "default" in line
            assert str(default) in line
    assert inspect.isclass(thing) or signature.return_annotation is None or "\nReturns\n" in thing.__doc__
    assert not re.search(r"As in `|docs/", thing.__doc__)


@pytest.mark.parametrize(
    "name", [*PUBLIC, *(name for name in METHODS if name.startswith(("Study.", "Model.")))]
)
def test_it_has_an_example(name):
    assert "\nExamples\n" in (PUBLIC | METHODS)[name].__doc__


@pytest.mark.parametrize("name", NEVER_CALLED)
def test_a_result_lists_its_attributes(name):
    thing = PUBLIC[name]
    fields = [field.name for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
    properties = [own for own, _ in inspect.getmembers(thing, lambda member: isinstance(member, property))]
    assert set(entries(thing, "Attributes")) == {
        own for own in fields + properties if not own.startswith("_")
    }
