"""Types and checks for the arguments that many public calls share."""

import difflib
import math
from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Flags = NDArray[np.bool_]
type Integers = NDArray[np.integer[Any]]
type ColumnKeys = str | int | Iterable[str | int] | None


def as_list(value: Any) -> list[Any]:
    """None is an empty list, and a lone name or label is a list of one."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def listing(items: Iterable[Any], most: int = 8) -> str:
    """Quoted items for a message."""
    shown = [repr(item.item() if isinstance(item, np.generic) else item) for item in items]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def suggestion(wanted: Any, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing."""
    by_lower = {name.lower(): name for name in known}
    close = difflib.get_close_matches(str(wanted).lower(), by_lower, n=1)
    return f" Did you mean {by_lower[close[0]]!r}?" if close else ""


def whole_number(name: str, value: Any, low: int, high: int = 1_000_000) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
    return int(value)


def number(name: str, value: Any, low: float, high: float = math.inf) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not (is_number and low <= value <= high):
        span = f"from {low} to {high}" if math.isfinite(high) else f"of at least {low}"
        raise ValueError(f"{name} must be a number {span}, not {value!r}.")
    return float(value)


def share(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ValueError(f"{name} must be a share between 0 and 1, such as 0.3 for 30%, not {value!r}.")
    return float(value)


def reusable(value: Any) -> Any:
    """An argument is both recorded and used, and a generator would be empty the second time."""
    if isinstance(value, dict):
        return {key: reusable(item) for key, item in value.items()}
    return [reusable(item) for item in value] if isinstance(value, Iterator | list) else value


def yes_or_no(name: str, value: Any) -> bool:
    """The text "False" would otherwise count as true."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
    return bool(value)
