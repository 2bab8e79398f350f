"""Tables with one row for each test of a person."""

from collections.abc import Mapping

import pandas as pd

from evopanel._data.variables import plain_numbers
from evopanel._intake.columns.kinds import Kind, Reading
from evopanel._utils.arguments import Integers

_FEWEST_ROWS_OF_A_TEST = 10


def names_the_tests(frame: pd.DataFrame, ids: pd.Series, readings: Mapping[str, Reading]) -> str | None:
    """In a table with one row for each person and test, the column that says which test it is."""
    people = pd.factorize(ids)[0]
    amounts = [name for name, reading in readings.items() if reading.kind.is_amount]
    if people.max() + 1 > 0.7 * len(frame) or len(amounts) > 50:
        return None

    def varies_within(name: str, groups: Integers) -> bool:
        return bool((frame[name].groupby(groups).nunique() > 1).mean() > 0.3)

    for name, reading in readings.items():
        if not (reading.kind.has_levels or reading.kind == Kind.TEXT):
            continue
        tests = pd.factorize(frame[name])[0]
        if varies_within(name, people) and (tests.max() + 1) * _FEWEST_ROWS_OF_A_TEST <= len(frame):
            # A reference limit varies within a person too, but not within a test.
            results = [one for one in amounts if varies_within(one, people) and varies_within(one, tests)]
            if len(results) == 1 or (results and all(_follows(frame[one], tests) for one in results)):
                return name
    return None


def _follows(column: pd.Series, tests: Integers) -> bool:
    """Whether most of a column's spread lies between the tests, as it does when each has its own scale."""
    ranks = pd.Series(plain_numbers(column)[0]).rank()
    return bool(ranks.groupby(tests).transform("mean").var() > 0.5 * ranks.var())
