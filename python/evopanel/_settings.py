"""settings.toml: the arguments of a run, and the record that lets it be repeated exactly."""

import hashlib
import inspect
import os
import platform
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from functools import partial, wraps
from importlib.metadata import version
from numbers import Integral
from pathlib import Path
from typing import Any, cast

import joblib
import numpy as np
import pandas as pd
import tomli_w

from evopanel._data.cohort import Cohort
from evopanel._intake.intake import Intake
from evopanel._parallel.checkpoint import Checkpoint
from evopanel._utils.arguments import reusable
from evopanel._utils.seeds import seed_from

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
    digest = hashlib.sha256()
    people = cohort.people
    for variables in (cohort.features, cohort.nuisances):
        digest.update(repr(variables.schema).encode())
        digest.update(np.asfortranarray(variables.values).T.data)
    for part in (
        *people.outcome.arrays.values(),
        people.subjects,
        people.reference,
        np.array(cohort.always, np.int64),
        *([] if people.sites is None else [people.sites]),
    ):
        digest.update(part.tobytes())
    return digest.hexdigest()


def _without_user_name(path: Path, folder: Path) -> str:
    """A data file as seen from the result's folder, or from home if the way there would spell out home."""
    path = path.resolve()
    folder = folder.resolve()
    home = Path.home().resolve()
    if path.is_relative_to(home) and not folder.is_relative_to(home):
        return Path("~", path.relative_to(home)).as_posix()
    # No relative path leads to another drive.
    return Path(os.path.relpath(path, folder)).as_posix() if path.anchor == folder.anchor else path.name


def _found_from(folder: Path, place: str) -> Path:
    return Path(place).expanduser() if place.startswith("~/") else folder / place


def _settings_text(command: str, content: Mapping[str, Any], paths: list[Path], folder: Path) -> str:
    data = {"data": [_without_user_name(path, folder) for path in paths]} if paths else {}
    heading = f"# To repeat this run: evopanel {command} {'' if data else 'FILE '}--settings settings.toml\n"
    return heading + tomli_w.dumps({"command": command, **data, **content})


def _content(intake: Intake, arguments: Mapping[str, Any]) -> dict[str, Any]:
    record = {"cohort_sha256": fingerprint(intake.cohort), "versions": versions()}
    if intake.sources:
        record["data_sha256"] = [source.sha256 for source in intake.sources]
    if isinstance(arguments.get("costs"), Mapping | pd.Series):
        # A key in TOML is text, so a tuple of features becomes a named group.
        tuples = {str(key): key for key, _ in arguments["costs"].items() if isinstance(key, tuple)}
        arguments = {**arguments, "groups": {**(arguments["groups"] or {}), **tuples} or None}
    return dict(_toml({**arguments, "record": record}))


def read_settings(path: Path) -> dict[str, Any]:
    """Keys may be spelled as on the command line. Paths of data are relative to the settings file."""
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path.name} is not valid TOML: {error}.") from None
    names = {"seed": "random_state"}
    settings = {names.get(key, key.replace("-", "_")): value for key, value in content.items()}
    data = settings.get("data", [])
    places = data if isinstance(data, list) else [data]
    settings["data"] = [_found_from(path.parent, str(place)) for place in places]
    return settings


_NOT_SETTINGS = ("self", "settings", "n_jobs", "progress", "checkpoint")


def recorded[Analysis: Callable[..., Any]](command: str) -> Callable[[Analysis], Analysis]:
    """Settles the seed, ties any checkpoint to data and settings, and gives the result its settings.toml."""

    def decorate(analysis: Analysis) -> Analysis:
        @wraps(analysis)
        def record(study: Any, *positional: Any, **named: Any) -> Any:
            call = inspect.signature(analysis).bind(study, *positional, **named)
            call.apply_defaults()
            given = call.arguments = reusable(call.arguments)
            if given["checkpoint"] is not None and not isinstance(given["random_state"], Integral):
                raise ValueError(
                    "A checkpoint needs a whole number as random_state, or no rerun could use it."
                )
            given["random_state"] = seed_from(given["random_state"])
            arguments = study._arguments | given | given.get("settings", {})
            arguments = {name: value for name, value in arguments.items() if name not in _NOT_SETTINGS}
            content = _content(study._intake, arguments)
            if given["checkpoint"] is not None:
                # The text has only the description of a splitter, which need not show its settings.
                key = command + tomli_w.dumps(content) + joblib.hash(arguments.get("cv"))
                given["checkpoint"] = Checkpoint.of(given["checkpoint"], key)
            result = analysis(*call.args, **call.kwargs)
            paths = [source.path for source in study._intake.sources]
            result._settings_file = partial(_settings_text, command, content, paths)
            result.doubts = [*study.doubts, *result.doubts]
            return result

        return cast(Analysis, record)

    return decorate
