"""settings.toml: the arguments of a run, and the record that lets it be repeated exactly."""

import hashlib
import platform
import re
import tomllib
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from evopanel._cohort.cohort import Cohort
from evopanel._cohort.intake import Intake

_PACKAGES = ("evopanel", "numpy", "pandas", "scipy", "scikit-learn")


def _toml(value: Any) -> Any:
    """An object that TOML cannot hold, such as a splitter, is recorded by its description."""
    if isinstance(value, Mapping | pd.Series):
        return {str(key): _toml(item) for key, item in value.items() if item is not None}
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int | float):
        return value
    return (
        [_toml(item) for item in value]
        if isinstance(value, Iterable)
        else re.sub(" at 0x[0-9a-fA-F]+", "", repr(value))
    )


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def fingerprint(cohort: Cohort) -> str:
    """Of the numbers and names that an analysis sees, whatever file they came from."""
    digest, people = hashlib.sha256(), cohort.people
    for variables in (cohort.features, cohort.nuisances):
        digest.update(repr(variables.schema).encode())
        digest.update(np.asfortranarray(variables.values).T.data)
    for part in (people.groups, people.subjects, people.reference, np.array(cohort.always, np.int64)):
        digest.update(part.tobytes())
    return digest.hexdigest()


def settings_text(command: str, intake: Intake, arguments: Mapping[str, Any]) -> str:
    record = {"cohort_sha256": fingerprint(intake.cohort), "versions": versions()}
    data = {"data": [str(source.path) for source in intake.sources]} if intake.sources else {}
    if intake.sources:
        record["data_sha256"] = [source.sha256 for source in intake.sources]
    if isinstance(arguments.get("costs"), Mapping | pd.Series):
        # A key in TOML is text, so a tuple of features becomes a named group.
        tuples = {str(key): key for key, _ in arguments["costs"].items() if isinstance(key, tuple)}
        arguments = {**arguments, "groups": {**(arguments["groups"] or {}), **tuples} or None}
    heading = f"# To repeat this run: evopanel {command} {'' if data else 'FILE '}--settings settings.toml\n"
    return heading + tomli_w.dumps(_toml({"command": command, **data, **arguments, "record": record}))


def read_settings(path: Path) -> dict[str, Any]:
    """Keys may be spelled as on the command line. Paths of data are relative to the settings file."""
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path.name} is not valid TOML: {error}.") from None
    names = {"seed": "random_state"}
    settings = {names.get(key, key.replace("-", "_")): value for key, value in content.items()}
    data = settings.get("data", [])
    settings["data"] = [path.parent / str(one) for one in (data if isinstance(data, list) else [data])]
    return settings
