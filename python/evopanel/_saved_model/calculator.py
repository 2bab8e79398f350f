"""A model as the plain numbers that the report's calculator needs to do what `Model.predict` does."""

from typing import Any

import numpy as np
import pandas as pd

from evopanel._preprocessing.encoding import Expansion
from evopanel._saved_model.model import Model


def _fields(model: Model, expansion: Expansion, *, required: bool) -> list[dict[str, Any]]:
    contents, fields = model._contents, []
    for name, fill in zip(expansion.schema.names, expansion.fill.tolist(), strict=True):
        field: dict[str, Any] = {"name": name, "required": required, "fill": fill}
        if levels := expansion.schema.levels.get(name):
            field |= {
                "choices": [(level, at) for at, level in enumerate(levels)],
                "filled_with": f"the commonest level, {levels[int(fill)]},",
                **{key: [] for key in ("missing", "accepted", "codes")},
            }
        else:
            known = contents.ranges[name]
            codes = pd.Series([*contents.missing.everywhere, *contents.missing.by_column.get(name, ())])
            field |= {
                "choices": [(f"{end:g}", end) for end in (known.low, known.high) if known.two_valued],
                "filled_with": f"the training median, {fill:.4g},",
                "missing": [
                    code for code in pd.to_numeric(codes, errors="coerce").tolist() if np.isfinite(code)
                ],
                "accepted": known.accepted,
                "codes": known.codes,
                "range": str(known),
            }
        fields.append(field)
    return fields


def _sources(expansion: Expansion, first: int) -> list[dict[str, Any]]:
    """Each column's field and, for an indicator, its level."""
    return [
        {"field": first + at, "level": level}
        for at, name in enumerate(expansion.schema.names)
        for level in expansion.indicated.get(name, (None,))
    ]


def calculator(model: Model) -> dict[str, Any]:
    fitted, labels = model._contents.fitted, model._contents.labels
    preparation, correction = fitted.preparation, fitted.preparation.correction
    limits = np.where(np.isfinite(preparation.limits), preparation.limits, np.array(None))
    terms = [
        source
        | {
            "normal": correction.levels[at],
            "slopes": correction.slopes[:, at].tolist(),
            "low": limits[0, at],
            "high": limits[1, at],
            "coefficient": fitted.coefficients[at + 1],
        }
        for at, source in enumerate(_sources(preparation.features, 0))
    ]
    nuisances = zip(_sources(preparation.nuisances, len(model.panel)), correction.centres, strict=True)
    return {
        "fields": _fields(model, preparation.features, required=False)
        + _fields(model, preparation.nuisances, required=True),
        "nuisances": [source | {"centre": centre} for source, centre in nuisances],
        "terms": terms,
        "intercept": fitted.coefficients[0],
        "cutoff": fitted.cutoff,
        "case": labels.case_name,
        "control": labels.control_name,
    }
