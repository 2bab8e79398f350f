"""The format of model.json, which docs/model.md describes."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evopanel import _core
from evopanel._data.outcome import Labels
from evopanel._data.variables import Schema
from evopanel._io.missing import MissingCodes
from evopanel._models.panel import PanelModel
from evopanel._output.files import json_text, plain
from evopanel._preprocessing.correction import Correction
from evopanel._preprocessing.encoding import Expansion
from evopanel._preprocessing.pipeline import Preparation
from evopanel._saved_model.ranges import Range

FORMAT, FORMAT_VERSION = "evopanel-model", 1


@dataclass(frozen=True)
class Contents:
    fitted: PanelModel
    ranges: dict[str, Range]
    labels: Labels
    subject: str | None
    missing: MissingCodes
    covariates: tuple[str, ...]
    """The features that are really nuisances, as in an OPLS covariate model. They are never imputed."""


def _checksum(content: dict[str, Any]) -> str:
    """Of the values, not their layout, so a file that was merely reformatted still opens."""
    values = json.loads(json.dumps(content), parse_int=float)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def _describe(expansion: Expansion, ranges: dict[str, Range]) -> list[dict[str, Any]]:
    described: list[dict[str, Any]] = []
    for name, fill in zip(expansion.schema.names, expansion.fill, strict=True):
        if levels := expansion.schema.levels.get(name):
            indicated = [levels[level] for level in expansion.indicated[name]]
            described.append(
                {"name": name, "fill": levels[int(fill)], "levels": levels, "indicators": indicated}
            )
        else:
            described.append({"name": name, "fill": fill, "range": asdict(ranges[name])})
    return described


def _expansion(variables: list[dict[str, Any]]) -> Expansion:
    categorical = [variable for variable in variables if "levels" in variable]
    schema = Schema(
        tuple(one["name"] for one in variables), {one["name"]: tuple(one["levels"]) for one in categorical}
    )
    fill = [one["levels"].index(one["fill"]) if "levels" in one else one["fill"] for one in variables]
    indicated = {one["name"]: tuple(map(one["levels"].index, one["indicators"])) for one in categorical}
    return Expansion(schema, np.array(fill, float), indicated)


def to_text(contents: Contents) -> str:
    fitted, preparation = contents.fitted, contents.fitted.preparation
    terms = [
        {
            "term": label,
            "coefficient": fitted.coefficients[at + 1],
            "standard_error": fitted.standard_errors[at + 1],
            "reference_level": preparation.correction.levels[at],
            "nuisance_slopes": preparation.correction.slopes[:, at],
            "limits": preparation.limits[:, at],
        }
        for at, label in enumerate(preparation.features.labels())
    ]
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "kind": fitted.kind,
        "evopanel": _core.__version__,
        "labels": asdict(contents.labels),
        "subject": contents.subject,
        "missing": asdict(contents.missing),
        "features": _describe(preparation.features, contents.ranges),
        "nuisances": _describe(preparation.nuisances, contents.ranges),
        "covariates": contents.covariates,
        "nuisance_centres": preparation.correction.centres,
        "intercept": {"coefficient": fitted.coefficients[0], "standard_error": fitted.standard_errors[0]},
        "terms": terms,
        "firth": fitted.firth,
        "cutoff": fitted.cutoff,
    }
    return json_text({**content, "checksum": _checksum(plain(content))})


def _parse(content: dict[str, Any]) -> Contents:
    terms = content["terms"]
    levels, slopes, limits = (
        np.array([term[key] for term in terms], float)
        for key in ("reference_level", "nuisance_slopes", "limits")
    )
    correction = Correction(np.array(content["nuisance_centres"], float), levels, slopes.T)
    limits = np.where(np.isnan(limits), [-np.inf, np.inf], limits).T
    preparation = Preparation(
        _expansion(content["features"]), _expansion(content["nuisances"]), correction, limits
    )
    coefficients, errors = (
        np.array([term[key] for term in [content["intercept"], *terms]], float)
        for key in ("coefficient", "standard_error")
    )
    fitted = PanelModel(
        preparation, coefficients, errors, content["firth"], content["cutoff"], content["kind"]
    )
    ranges = {
        one["name"]: Range(**one["range"])
        for one in content["features"] + content["nuisances"]
        if "range" in one
    }
    named = content["labels"]
    labels = Labels(
        named["outcome"], tuple(named["case"]), tuple(named["control"]), tuple(named["reference"])
    )
    return Contents(
        fitted,
        ranges,
        labels,
        content["subject"],
        MissingCodes.of([*content["missing"]["everywhere"], content["missing"]["by_column"]]),
        tuple(content["covariates"]),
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
    return _parse(content)
