"""A model as the plain numbers that the report's calculator needs to do what `Model.predict` does."""

from typing import Any

import numpy as np
import pandas as pd

from evopanel._output.files import plain
from evopanel._preprocessing.encoding import Encoding
from evopanel._saved_model.model import Model
from evopanel._saved_model.new_rows import NO_SIGNAL


def _fields(model: Model, encoding: Encoding, *, required: bool) -> list[dict[str, Any]]:
    contents = model._contents
    fields = []
    for name in encoding.schema.names:
        field: dict[str, Any] = {"name": name, "required": required}
        if levels := encoding.schema.levels.get(name):
            field |= {
                "choices": [(level, at) for at, level in enumerate(levels)],
                **{key: [] for key in ("missing", "accepted", "codes")},
            }
        else:
            known = contents.ranges[name]
            codes = pd.Series([*contents.missing.everywhere, *contents.missing.by_column.get(name, ())])
            field |= {
                "choices": [(f"{end:g}", end) for end in (known.low, known.high) if known.two_valued],
                "missing": [
                    code for code in pd.to_numeric(codes, errors="coerce").tolist() if np.isfinite(code)
                ],
                "accepted": known.accepted,
                "codes": known.codes,
                "range": str(known),
                "usual": known.usual,
            }
        fields.append(field)
    return fields


def _sources(encoding: Encoding, first: int) -> list[dict[str, Any]]:
    """Each column's field and, for an indicator, its level."""
    return [
        {"field": first + at, "level": level}
        for at, name in enumerate(encoding.schema.names)
        for level in encoding.indicated.get(name, (None,))
    ]


def calculator(model: Model) -> dict[str, Any]:
    contents = model._contents
    preparation = contents.fitted.preparation
    return {
        "fields": _fields(model, preparation.features, required=False)
        + _fields(model, preparation.nuisances, required=True),
        "columns": _sources(preparation.features, 0),
        "nuisances": _sources(preparation.nuisances, len(model.panel)),
        "steps": plain([step.saved() for step in preparation.steps]),
        **plain(contents.fitted.saved()),
        "cautions": [f"Caution: {NO_SIGNAL}."] if contents.has_signal is False else [],
        "case": contents.labels.case_name,
        "control": contents.labels.other_name,
        "by": "" if model.horizon is None else f" {contents.labels.by(model.horizon)}",
    }
