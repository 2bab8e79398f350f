"""A report as plain data, and its HTML."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_MOST_ROWS = 60


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    table: pd.DataFrame | None = None
    code: str = ""


@dataclass(frozen=True)
class Page:
    title: str
    verdict: str
    facts: dict[str, str]
    sections: list[Section] = field(default_factory=list)

    def text(self) -> str:
        """The facts and the verdict, for a terminal."""
        width = max(map(len, self.facts)) + 2
        return "\n".join(
            [*(f"{name + ':':<{width}}{fact}" for name, fact in self.facts.items()), "", self.verdict]
        )

    def html(self, *, whole: bool) -> str:
        """A whole offline document, or a fragment for a notebook."""
        import jinja2

        loader = jinja2.FileSystemLoader(Path(__file__).parent)
        environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
        template = environment.get_template("page.html" if whole else "summary.html")
        return template.render(page=self, cells=_cells, most_rows=_MOST_ROWS)


def _numbers(values: Any) -> list[str]:
    """Three significant digits, or more where that is needed to tell the numbers apart."""
    known = np.abs(values[np.isfinite(values)])
    spread = np.ptp(known) if len(known) else 0
    digits = int(np.clip(2 + np.ceil(np.log10(known.max() / spread)), 3, 8)) if spread else 3
    return [
        "" if np.isnan(value) else f"{value:.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.{digits}g}"
        for value in values
    ]


def _cells(table: pd.DataFrame) -> list[list[str]]:
    """The header and the first rows, as text."""
    flat = table.head(_MOST_ROWS).reset_index(drop=not any(table.index.names))
    columns = [
        _numbers(column.to_numpy())
        if column.dtype == float
        else [
            ", ".join(cell) if isinstance(cell, list | tuple) else "" if pd.isna(cell) else str(cell)
            for cell in column
        ]
        for _, column in flat.items()
    ]
    return [[str(name).replace("_", " ") for name in flat.columns], *map(list, zip(*columns, strict=True))]
