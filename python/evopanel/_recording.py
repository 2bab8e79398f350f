"""What every analysis of a study does before and after its work."""

import inspect
from collections.abc import Callable
from functools import wraps
from numbers import Integral
from typing import Any, TypeVar, cast

import joblib

from evopanel._arguments import reusable, seed_from
from evopanel._estimators.checkpoint import Checkpoint
from evopanel._settings import settings_text

_NOT_SETTINGS = ("self", "settings", "n_jobs", "progress", "checkpoint")
_Analysis = TypeVar("_Analysis", bound=Callable[..., Any])


def recorded(command: str) -> Callable[[_Analysis], _Analysis]:
    """Settles the seed, ties any checkpoint to data and settings, and gives the result its settings.toml."""

    def decorate(analysis: _Analysis) -> _Analysis:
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
            text = settings_text(command, study._intake, arguments)
            if given["checkpoint"] is not None:
                # The text has only the description of a splitter, which need not show its settings.
                given["checkpoint"] = Checkpoint.of(
                    given["checkpoint"], text + joblib.hash(arguments.get("cv"))
                )
            result = analysis(*call.args, **call.kwargs)
            result._settings_file, result.doubts = text, study.doubts
            return result

        return cast(_Analysis, record)

    return decorate
