"""Brings the contents of an older model.json up to the current format."""

from typing import Any


def _column_fills(features: list[dict[str, Any]]) -> list[float]:
    """Format 1 filled a category before it became indicators."""
    fills = []
    for feature in features:
        if "levels" in feature:
            fills += [float(level == feature["fill"]) for level in feature["indicators"]]
        else:
            fills.append(feature["fill"])
    return fills


def from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had fixed steps: medians, correction and clipping. Its logistic models were unshrunk."""
    terms = content["terms"]
    steps = [
        {"step": "constant_fill", "values": _column_fills(content["features"])},
        {
            "step": "correction",
            "centres": content["nuisance_centres"],
            "levels": [term["reference_level"] for term in terms],
            "slopes": list(zip(*(term["nuisance_slopes"] for term in terms), strict=True)),
        },
        {
            "step": "clipping",
            "low": [term["limits"][0] for term in terms],
            "high": [term["limits"][1] for term in terms],
        },
    ]
    model = {
        "intercept": content["intercept"]["coefficient"],
        "slopes": [term["coefficient"] for term in terms],
        "nuisance_slopes": [],
        "cutoff": content["cutoff"],
    }
    kind = content["kind"]
    if kind == "logistic":
        kind = "wald"
        model["standard_errors"] = [term["standard_error"] for term in [content["intercept"], *terms]]
        model["firth"] = content["firth"]
    return content | {"kind": kind, "steps": steps, "model": model, "has_signal": None}
