"""Named groups of features."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import pandas as pd

from evopanel._utils.arguments import ColumnKeys, as_list, listing
from evopanel._utils.frames import find_columns

Groups = Mapping[str, ColumnKeys] | None


def feature_groups(names: Sequence[str], groups: Groups, kind: str) -> dict[str, list[int]]:
    """The positions in `names` of each group's features. Without `groups`, all are one."""
    known = pd.Index(names)
    if groups is None:
        return {"all": list(range(len(names)))}
    if not isinstance(groups, Mapping) or not groups or not all(map(as_list, groups.values())):
        raise ValueError(
            f'{kind}s must map names to features, with none empty, such as {{"MRI": "thickness_*"}}.'
        )
    found = {
        str(group): match_columns(
            known,
            patterns,
            f"{kind} {group!r}, among the usable features (constant columns and other roles are not)",
        )
        for group, patterns in groups.items()
    }
    return {group: sorted(known.get_indexer(pd.Index(own)).tolist()) for group, own in found.items()}


def feature_blocks(names: Sequence[str], blocks: Groups) -> dict[str, list[int]]:
    """Groups that share no feature."""
    found = feature_groups(names, blocks, "block")
    if shared := [
        at for at, count in Counter(at for own in found.values() for at in own).items() if count > 1
    ]:
        owners = [block for block, own in found.items() if shared[0] in own]
        raise ValueError(
            f"Blocks {listing(owners)} overlap: {listing(names[at] for at in shared)} would count twice."
        )
    return found


def match_columns(columns: pd.Index, patterns: ColumnKeys, argument: str) -> list[str]:
    """The columns given by name or by glob. A name wins, since names may hold brackets and stars."""
    found: list[str] = []
    for pattern in as_list(patterns):
        is_glob = isinstance(pattern, str) and pattern not in columns
        matches = [name for name in columns.tolist() if fnmatchcase(name, pattern)] if is_glob else []
        found += matches or find_columns(columns, pattern, argument)
    return list(dict.fromkeys(found))
