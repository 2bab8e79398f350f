"""A report as plain data, and its HTML."""

import base64
import html
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from evopanel import _core
from evopanel._output import table_text as cells

if TYPE_CHECKING:
    import jinja2

    from evopanel._plots.chart import Chart


_RIGHT_TO_LEFT = r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+"


@dataclass(frozen=True)
class Picture:
    name: str
    """That of its file."""
    draw: Callable[[], "Chart"]
    caption: str


@dataclass(frozen=True)
class Section:
    title: str
    text: str = ""
    tables: Sequence[pd.DataFrame] = ()
    pictures: Sequence[Picture] = ()
    code: str = ""
    items: Sequence[str] = ()
    calculator: Mapping[str, Any] | None = None
    is_folded: bool = False
    """On a screen it opens at a click, which keeps a first reading short. It is always printed."""

    @property
    def is_empty(self) -> bool:
        """A section whose tables have no rows, and which has no figure either, is left out."""
        return bool(self.tables) and not self.pictures and all(table.empty for table in self.tables)


def folded(*sections: Section) -> list[Section]:
    return [replace(section, is_folded=True) for section in sections]


Parts = dict[str, list[Section]]
"""A report's sections, under the headings of its parts."""


@dataclass(frozen=True)
class Overview:
    title: str
    verdict: str
    facts: dict[str, str]

    def text(self) -> str:
        """The facts and the verdict, for a terminal."""
        width = max(map(len, self.facts)) + 2
        return "\n".join(
            [*(f"{name + ':':<{width}}{fact}" for name, fact in self.facts.items()), "", self.verdict]
        )


def drawn(sections: Iterable[Section]) -> dict[str, str]:
    """Each figure's SVG, by name."""
    return {one.name: one.draw()._repr_svg_() for section in sections for one in section.pictures}


def _address(svg: str) -> str:
    # As images, figures cannot restyle the page or clash in their ids.
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _prose(text: str) -> str:
    """Text that may hold the user's names, as HTML.

    A right-to-left name is isolated, or the numbers after it would be shown in reverse order. A long name
    may break after an underscore.
    """
    isolated = re.sub(rf"{_RIGHT_TO_LEFT}(?:[ _-]{_RIGHT_TO_LEFT})*", r"<bdi>\g<0></bdi>", html.escape(text))
    return re.sub(r"\w{20,}", lambda word: word[0].replace("_", "_<wbr>"), isolated)


@cache
def _templates() -> "jinja2.Environment":
    import jinja2
    from markupsafe import Markup

    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.globals.update(
        columns=cells.columns, most_rows=cells.MOST_ROWS, address=_address, version=_core.__version__
    )
    environment.filters["prose"] = lambda text: Markup(_prose(text))
    return environment


def document(overview: Overview, parts: Parts, svgs: Mapping[str, str]) -> str:
    """A whole page, which needs no other file."""
    return _templates().get_template("page.html").render(overview=overview, parts=parts, svgs=svgs)


def fragment(overview: Overview, section: Section, more: Mapping[str, Sequence[str]]) -> str:
    """For a notebook: the overview, one section, and the names of what else there is."""
    template = _templates().get_template("notebook.html")
    return template.render(overview=overview, section=section, svgs=drawn([section]), more=more)
