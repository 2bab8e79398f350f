"""A model as the plain numbers that the report's calculator needs to do what `Model.predict` does."""

from typing import Any

import numpy as np
import pandas as pd

from evopanel._output.files import plain
from evopanel._preprocessing.encoding import Encoding, SiteEncoding
from evopanel._saved_model.model import Model
from evopanel._saved_model.new_rows import NEW_SITE


def _field(model: Model, name: str, levels: tuple[str, ...] | None) -> dict[str, Any]:
    contents = model._contents
    display = contents.labels.display
    field: dict[str, Any] = {
        "name": name,
        "title": display.with_unit(name),
        "required": name in model._new_rows.required,
    }
    if levels:
        choices = [(display.level(name, level), at) for at, level in enumerate(levels)]
        return field | {"choices": choices, "missing": [], "accepted": [], "codes": []}
    known = contents.ranges[name]
    codes = pd.Series([*contents.missing.everywhere, *contents.missing.by_column.get(name, ())])
    missing = [code for code in pd.to_numeric(codes, errors="coerce").tolist() if np.isfinite(code)]
    is_only_a_part = name not in model.panel + model.adjust
    return field | {
        "choices": [
            (display.level(name, f"{end:g}"), end) for end in (known.low, known.high) if known.two_valued
        ],
        "missing": [*missing, 0] if is_only_a_part else missing,
        "accepted": known.accepted,
        "codes": known.codes,
        "range": str(known),
        "usual": None if is_only_a_part else known.usual,
    }


def _sources(encoding: Encoding) -> list[dict[str, Any]]:
    """Each column's variable and, for an indicator, its level."""
    return [
        {"name": name, "level": level}
        for name in encoding.schema.names
        for level in encoding.indicated.get(name, (None,))
    ]


def _risk_of(model: Model) -> str:
    labels = model._contents.labels
    if model.horizon is None:
        return f"being a case ({labels.event})"
    return f"the event ({labels.event}) {labels.by(model.horizon)}"


def calculator(model: Model) -> dict[str, Any]:
    contents = model._contents
    preparation = contents.fitted.preparation
    nuisances = preparation.nuisances
    levels = preparation.features.schema.levels | nuisances.schema.levels
    typed = dict.fromkeys(model._new_rows.inputs + model.adjust)
    return {
        "fields": [_field(model, name, levels.get(name)) for name in typed],
        "ratios": [_field(model, name, None) | {"parts": parts} for name, parts in contents.ratios.items()],
        "panel": model.panel,
        "columns": _sources(preparation.features),
        "nuisances": _sources(nuisances),
        "site_shares": nuisances.shares.tolist() if isinstance(nuisances, SiteEncoding) else [],
        "new_site": f"Caution: {NEW_SITE}.",
        "steps": plain([step.saved() for step in preparation.steps]),
        **plain(contents.fitted.saved()),
        "cautions": [
            f"Caution: {text}." for text in model._new_rows.cautions_for_everyone(model._new_rows.inputs)
        ],
        "risk_of": _risk_of(model),
        "zones": contents.labels.zones,
    }
