"""Several tables side by side, with a person's values on one row."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from evopanel._io.transposed import ON_ITS_SIDE
from evopanel._utils.arguments import listing, suggestion
from evopanel._utils.frames import key_text, person_key


def _check_spelling(keys: Mapping[str, pd.Series], shared: set[str]) -> None:
    """A spreadsheet turns 007 into 7, and those people would be left out as strangers."""
    seen: dict[str, tuple[str, str]] = {}
    for table, key in keys.items():
        unmatched = key[~key.isin(shared)].dropna().drop_duplicates()
        for text, person in zip(unmatched, person_key(unmatched), strict=True):
            other_table, other = seen.setdefault(person, (table, text))
            if other != text and other_table != table:
                raise ValueError(
                    f"{other_table} has the id {other!r} and {table} has {text!r}. "
                    "Write each person's id alike in all tables."
                )
    if not shared:
        examples = "; ".join(f"{table} has {listing(key.dropna()[:2])}" for table, key in keys.items())
        raise ValueError(f"No id is in every table: {examples}.")


def _check_upright(tables: Mapping[str, pd.DataFrame], subject: str) -> None:
    ids = {key for frame in tables.values() if subject in frame for key in key_text(frame[subject][:1000])}
    for table, frame in tables.items():
        if 2 * frame.columns.isin(ids).sum() > max(frame.shape[1], 10):
            raise ValueError(f"{table} {ON_ITS_SIDE}: its columns are named by the ids. Transpose it.")


def _single_copies(joined: pd.DataFrame) -> pd.DataFrame:
    """FreeSurfer ends each table with the same totals. Copies that disagree cannot be settled here."""
    for name, count in Counter(joined.columns).items():
        # Each file may start with its own row numbers.
        if count == 1 or name in ("Unnamed column 1", "Unnamed: 0"):
            continue
        if (differing := pd.DataFrame(joined[name]).nunique(axis=1, dropna=False) > 1).any():
            raise ValueError(
                f"More than one table has {name!r}, and they differ in {differing.sum()} rows. "
                "Keep each column in one table."
            )
    return joined.loc[:, ~joined.columns.duplicated()]


def join_tables(
    tables: Mapping[str, pd.DataFrame], subject: str | None
) -> tuple[pd.DataFrame, dict[str, int]]:
    """The rows whose subject is in every table, and by reason the count of the others."""
    if len(tables) == 1:
        return next(iter(tables.values())), {}
    if subject is None or not tables:
        raise ValueError(
            "Give one table, or several and as subject (--subject) the id column to join them on."
        )
    _check_upright(tables, subject)
    for table, frame in tables.items():
        if subject not in frame:
            raise ValueError(f"{table} has no column {subject!r}.{suggestion(subject, frame.columns)}")
    keys = {table: key_text(frame[subject]) for table, frame in tables.items()}
    shared = set.intersection(*(set(key.dropna()) for key in keys.values()))
    _check_spelling(keys, shared)
    matched = {table: key.isin(shared).to_numpy(bool) for table, key in keys.items()}
    repeats = {table: key[matched[table] & key.duplicated()] for table, key in keys.items()}
    repeating = [table for table, again in repeats.items() if len(again)]
    if len(repeating) > 1:
        raise ValueError(
            f"{repeating[0]} and {repeating[1]} both repeat values of {subject!r}, such as "
            f"{repeats[repeating[1]].iloc[0]!r}, so their rows cannot be paired. Only one table may have "
            "several rows for a person."
        )
    lead = (repeating or list(tables))[0]
    rows = tables[lead][matched[lead]]
    order = pd.Index(keys[lead][matched[lead]])
    parts = [
        rows
        if table == lead
        else frame[matched[table]]
        .drop(columns=subject)
        .set_axis(pd.Index(keys[table][matched[table]]))
        .loc[order]
        .set_axis(rows.index)
        for table, frame in tables.items()
    ]
    left_out = {f"in {table}, but not in every table": int((~kept).sum()) for table, kept in matched.items()}
    return _single_copies(pd.concat(parts, axis=1)), left_out
