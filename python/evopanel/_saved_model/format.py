"""The format of model.json, which docs/model.md describes."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evopanel import _core
from evopanel._data.display import Display
from evopanel._data.labels import Labels
from evopanel._data.ratios import Ratios, parts_of
from evopanel._data.variables import Schema
from evopanel._intake.columns.levels import Notation
from evopanel._io.missing import MissingCodes
from evopanel._models.cox import CoxModel
from evopanel._models.logistic import LogisticModel
from evopanel._models.panel import OplsModel, PanelModel
from evopanel._models.wald import WaldModel
from evopanel._output.files import json_text, plain
from evopanel._preprocessing.correction import Correction
from evopanel._preprocessing.encoding import Encoding, FilledEncoding, SiteEncoding
from evopanel._preprocessing.imputation import ConstantFill, RegressionFill
from evopanel._preprocessing.pipeline import Preparation
from evopanel._preprocessing.step import Step
from evopanel._preprocessing.tails import Clipping, Logs
from evopanel._saved_model.migration import from_format_1
from evopanel._saved_model.origin import Origin, Sites
from evopanel._saved_model.ranges import Range

FORMAT, FORMAT_VERSION = "evopanel-model", 2
_STEPS: dict[str, type[Step]] = {
    step.name: step for step in (Clipping, Logs, Correction, ConstantFill, RegressionFill)
}
_KINDS: dict[str, type[PanelModel]] = {
    model.kind: model for model in (LogisticModel, CoxModel, WaldModel, OplsModel)
}


@dataclass(frozen=True)
class Contents:
    fitted: PanelModel
    ranges: dict[str, Range]
    notations: dict[str, Notation]
    labels: Labels
    subject: str | None
    missing: MissingCodes
    covariates: tuple[str, ...]
    """The features that are really nuisances, as in an OPLS covariate model. They are never imputed."""
    has_signal: bool | None
    """Whether the model beat chance in its study. Format 1 did not keep it."""
    ratios: Ratios
    sites: Sites | None
    origin: Origin | None
    """Format 1 has none."""
    unadapted: tuple[str, ...] = ()
    """The amounts that `adapt` could not shift, since too few local people had them."""


def _checksum(content: dict[str, Any]) -> str:
    """Of the values, not their layout, so a file that was merely reformatted still opens."""
    values = json.loads(json.dumps(content), parse_int=float)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def _describe(encoding: Encoding, contents: Contents) -> list[dict[str, Any]]:
    described: list[dict[str, Any]] = []
    for name in encoding.schema.names:
        if levels := encoding.schema.levels.get(name):
            indicated = [levels[level] for level in encoding.indicated[name]]
            described.append({"name": name, "levels": levels, "indicators": indicated})
        else:
            described.append({"name": name, "range": asdict(contents.ranges[name])})
        if (notation := contents.notations[name]) != Notation():
            described[-1]["notation"] = asdict(notation)
    return described


def _encoding(variables: list[dict[str, Any]]) -> Encoding:
    categorical = [variable for variable in variables if "levels" in variable]
    schema = Schema(
        tuple(one["name"] for one in variables), {one["name"]: tuple(one["levels"]) for one in categorical}
    )
    indicated = {one["name"]: tuple(map(one["levels"].index, one["indicators"])) for one in categorical}
    return Encoding(schema, indicated)


def _of_the_study(contents: Contents) -> dict[str, Any]:
    """The keys that only some models have."""
    nuisances = contents.fitted.preparation.nuisances
    parts = Encoding(Schema(tuple(parts_of(contents.ratios)), {}), {})
    optional = {
        "display": {name: part for name, part in vars(contents.labels.display).items() if part},
        "ratios": contents.ratios,
        "ratio_parts": _describe(parts, contents),
        "sites": contents.sites and asdict(contents.sites),
        "site_shares": nuisances.shares.tolist() if isinstance(nuisances, SiteEncoding) else None,
        "origin": contents.origin and asdict(contents.origin),
        "unadapted": contents.unadapted,
    }
    return {name: value for name, value in optional.items() if value}


def to_text(contents: Contents) -> str:
    fitted, preparation = contents.fitted, contents.fitted.preparation
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "kind": fitted.kind,
        "evopanel": _core.__version__,
        "labels": {name: value for name, value in vars(contents.labels).items() if name != "display"},
        "subject": contents.subject,
        "missing": asdict(contents.missing),
        "features": _describe(preparation.features, contents),
        "nuisances": _describe(preparation.nuisances, contents),
        **_of_the_study(contents),
        "covariates": contents.covariates,
        "terms": preparation.features.labels(),
        "steps": [step.saved() for step in preparation.steps],
        "model": fitted.saved(),
        "has_signal": contents.has_signal,
    }
    return json_text({**content, "checksum": _checksum(plain(content))})


def _parse(content: dict[str, Any]) -> Contents:
    nuisances = _encoding(content["nuisances"])
    # A saved model never fills a nuisance.
    unfilled = np.full(len(nuisances.schema.names), np.nan)
    of_nuisances = FilledEncoding(nuisances.schema, nuisances.indicated, unfilled)
    if shares := content.get("site_shares"):
        of_nuisances = SiteEncoding(nuisances.schema, nuisances.indicated, unfilled, np.array(shares, float))
    preparation = Preparation(
        _encoding(content["features"]),
        of_nuisances,
        tuple(_STEPS[step["step"]].from_saved(step) for step in content["steps"]),
    )
    variables = content["features"] + content["nuisances"] + content.get("ratio_parts", [])
    named = content["labels"]
    return Contents(
        fitted=_KINDS[content["kind"]].from_saved(content["model"], preparation),
        ranges={one["name"]: Range(**one["range"]) for one in variables if "range" in one},
        notations={one["name"]: Notation(**one.get("notation", {})) for one in variables},
        labels=Labels(
            named["outcome"],
            tuple(named["case"]),
            tuple(named["control"]),
            tuple(named["reference"]),
            named.get("time"),
            tuple(named.get("competing", ())),
            Display(**content.get("display", {})),
        ),
        subject=content["subject"],
        missing=MissingCodes.of([*content["missing"]["everywhere"], content["missing"]["by_column"]]),
        covariates=tuple(content["covariates"]),
        has_signal=content["has_signal"],
        ratios={name: (top, bottom) for name, (top, bottom) in content.get("ratios", {}).items()},
        sites=Sites(**content["sites"]) if "sites" in content else None,
        origin=Origin.from_saved(content["origin"]) if "origin" in content else None,
        unadapted=tuple(content.get("unadapted", ())),
    )


def read(path: str | os.PathLike[str]) -> Contents:
    try:
        content = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged, or is not a model file: {error}") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise ValueError(f"{path} is not an evopanel model. Look for the model.json that a run saved.")
    version = content.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, which is newer than the {FORMAT_VERSION} that this "
            "evopanel reads. Upgrade evopanel."
        )
    if content.pop("checksum", None) != _checksum(content):
        raise ValueError(f"{path} is damaged or has been edited: its contents do not match its checksum.")
    return _parse(from_format_1(content) if version == 1 else content)
