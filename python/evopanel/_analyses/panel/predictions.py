"""Each person's held-out risks, as a table."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from evopanel._analyses.panel.rivals import rival_named
from evopanel._intake.intake import Intake
from evopanel._utils.arguments import Floats
from evopanel._validation.binary.zones import held_out_zones
from evopanel._validation.evaluator import PANEL, HeldOut, hazard_of


def prediction_table(
    intake: Intake, held_out: HeldOut, zone_cutoffs: Floats, rivals: list[str]
) -> pd.DataFrame:
    labels, scores = intake.labels, held_out.scores
    known = list(filter(None, [intake.subject, intake.site, labels.outcome, labels.time]))
    columns: dict[str, Any] = {
        "repeat": held_out.repeats,
        "fold": held_out.folds - held_out.repeats * (held_out.folds[held_out.repeats == 0].max() + 1),
        "probability": expit(scores[PANEL]),
        "zone": np.array(labels.zones)[held_out_zones(held_out, zone_cutoffs)],
    }
    if labels.time:
        columns["log_hazard_ratio"] = scores[hazard_of(PANEL)]
    else:
        columns["panel_score"] = scores[held_out.without_nuisances(PANEL)]
    columns |= {rival: expit(scores[rival]) for rival in map(rival_named, rivals)}
    own = intake.table[known].iloc[held_out.rows].rename_axis("row")
    own = own.rename(columns=lambda name: f"{name} (input)" if name in ("row", *columns) else name)
    table: pd.DataFrame = own.assign(**columns).iloc[np.lexsort((held_out.rows, held_out.repeats))]
    return table
