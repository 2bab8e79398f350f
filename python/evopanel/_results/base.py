"""What every result can do: describe itself, and save itself."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from evopanel._data.display import Display
from evopanel._help import explained
from evopanel._output.files import csv_text
from evopanel._output.folder import save_folder
from evopanel._output.html import Overview, Parts, document, drawn, fragment


@explained
@dataclass(repr=False, eq=False, kw_only=True)
class Result(ABC):
    _command: ClassVar[str]
    """The subcommand that gives this kind of result."""
    _report: Callable[[Any], Parts]
    """Gives the report after its overview. A notebook shows the first section."""
    _settings_file: Callable[[Path], str] | None = None
    """Gives the TOML that repeats the run, for the folder in which it will lie. A study attaches it."""

    _display: Display = field(init=False)
    """Each kind of result gives that of its labels."""

    doubts: Sequence[str] = ()
    """The study's, and then the result's own. They stand under the verdict, where a co-author sees them."""

    def _headline(self) -> Overview:
        overview = self._overview()
        doubts = {f"Doubt {number}": text for number, text in enumerate(self.doubts, 1)}
        return replace(overview, facts=overview.facts | doubts)

    @abstractmethod
    def _overview(self) -> Overview: ...

    def _parts(self) -> Parts:
        return {
            heading: [replace(one, tables=list(map(self._display.table, one.tables))) for one in sections]
            for heading, sections in self._report(self).items()
        }

    @abstractmethod
    def _summary(self) -> dict[str, Any]: ...

    def _files(self) -> dict[str, str]:
        parts = self._parts()
        svgs = drawn(chain(*parts.values()))
        return {
            "report.html": document(self._headline(), parts, svgs),
            **{f"figures/{name}.svg": svg for name, svg in svgs.items()},
            **{f"tables/{name}.csv": csv_text(table) for name, table in self.tables.items()},
        }

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table of the result, by name."""
        attributes = vars(self).items()
        return {
            name: pd.DataFrame(value)
            for name, value in attributes
            if isinstance(value, pd.DataFrame | pd.Series)
        }

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write report.html, result.json, tables/*.csv, figures/*.svg and any model.json.

        Parameters
        ----------
        folder
        """
        self._save(folder, {})

    def _save(self, folder: str | os.PathLike[str], further_files: dict[str, str]) -> None:
        files = self._files() | further_files
        if self._settings_file:
            files["settings.toml"] = self._settings_file(Path(folder))
        save_folder(folder, self._command, self._summary() | {"doubts": self.doubts}, files)

    def __repr__(self) -> str:
        return self._headline().text()

    def _repr_html_(self) -> str:
        more = {
            "Tables": [name for name, table in self.tables.items() if not table.empty],
            "Figures": [f"{name}()" for name in dir(self) if name.startswith("plot_")],
        }
        return fragment(self._headline(), next(chain(*self._parts().values())), more)
