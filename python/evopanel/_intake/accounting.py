"""The table of who was used, and who was left out."""

import pandas as pd

from evopanel._data.people import CASE, CONTROL, OTHER, People


def account(people: People, left_out: dict[str, int]) -> pd.DataFrame:
    used = {"cases": CASE, "controls": CONTROL, "reference only": OTHER}
    rows = {name: int((people.groups == group).sum()) for name, group in used.items()} | left_out
    counts = pd.DataFrame({"rows": {use: count for use, count in rows.items() if count}})
    counts["people"] = pd.Series({name: people.count(group) for name, group in used.items()}, dtype="Int64")
    return counts.rename_axis("use")
