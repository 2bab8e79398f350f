"""The searches by name."""

from typing import Any

from evopanel._search.methods.best import Best
from evopanel._search.methods.consensus import Consensus
from evopanel._search.methods.exact import Exact
from evopanel._search.methods.published import Published
from evopanel._search.search import PanelSearch
from evopanel._utils.arguments import listing

_METHODS: dict[str, type[PanelSearch]] = {
    Consensus.name: Consensus,
    Best.name: Best,
    Published.name: Published,
    Exact.name: Exact,
}


def search_named(method: Any) -> type[PanelSearch]:
    if not isinstance(method, str) or method not in _METHODS:
        raise ValueError(f"method must be one of {listing(_METHODS)}, not {method!r}.")
    return _METHODS[method]
