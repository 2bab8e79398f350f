"""The figure that every plot returns. Importing this module loads matplotlib."""

import io
import warnings
from typing import Any

from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from evopanel._plots.style import styled


class Chart(Figure):
    """A matplotlib Figure that shows itself in a notebook, with no need for pyplot."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with styled():
            super().savefig(*args, **kwargs)

    def _repr_svg_(self) -> str:
        text, canvas, dpi = io.StringIO(), self.canvas, self.dpi
        with styled(), warnings.catch_warnings():
            # The font only measures the text. The viewer draws it, with fonts of its own.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            # savefig would lay the figure out and draw it twice.
            FigureCanvasSVG(self).print_svg(  # type: ignore[no-untyped-call]
                text, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
            )
        self.set_canvas(canvas)
        self.set_dpi(dpi)
        return text.getvalue()
