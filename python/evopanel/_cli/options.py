"""Options that several commands share. They carry the names of the Python arguments."""

import csv
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

type Decorator = Callable[[Any], Any]
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class Command(click.Command):
    def parse_args(self, context: click.Context, words: list[str]) -> list[str]:
        """PowerShell drops an empty argument, and an option would then take the next one as its value."""
        options = [option for option in self.params if isinstance(option, click.Option)]
        names = {name for option in options for name in (*option.opts, *option.secondary_opts)}
        with_values = {name for option in options if not option.is_flag for name in option.opts}
        for word, following in pairwise([*words, None]):
            if word in with_values and (following is None or following in names):
                raise click.UsageError(f"{word} needs a value. To give an empty one, write {word}=", context)
        return super().parse_args(context, words)


def _split(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    """Commas separate items, except within double quotes."""
    return [item.strip() for row in csv.reader(values) for item in row if item.strip()] if values else None


def _code_of_column(item: str) -> dict[str, Any]:
    name, code = item.rsplit("=", 1)
    return {name: code or []}


def _codes(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[Any] | None:
    items = _split(context, option, values)
    return items and [_code_of_column(item) if "=" in item else item for item in items]


def _lists(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[Any] | None:
    return [_split(context, option, (value,)) for value in values] or None


def _named_lists(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> dict[str, Any] | None:
    named: dict[str, Any] = {}
    for name, items in (value.split("=", 1) if "=" in value else (value, value) for value in values):
        named.setdefault(name, []).extend(_split(context, option, (items,)) or [])
    return named or None


def _names(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str] | None:
    if not all("=" in value for value in values):
        raise click.BadParameter('write each as COLUMN=NAME, such as "chol=Total cholesterol".')
    return dict(value.split("=", 1) for value in values) or None


def _numbers(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[float] | None:
    return [click.FLOAT(item, option, context) for item in _split(context, option, values) or []] or None


def _prices(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> dict[str, float] | None:
    pairs = [item.rpartition("=") for item in _split(context, option, values) or []]
    if any(not name for name, _, _ in pairs):
        raise click.BadParameter("write each as NAME=COST, such as tau=50.")
    prices: dict[str, float] = {}
    for name, _, text in pairs:
        if name in prices:
            raise click.BadParameter(f"{name!r} is given more than once.")
        prices[name] = click.FLOAT(text, option, context)
    return prices or None


def listed(name: str, text: str) -> Decorator:
    return click.option(name, multiple=True, callback=_split, metavar="A,B", help=text)


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


_missing = click.option(
    "--missing",
    multiple=True,
    callback=_codes,
    metavar="A,B",
    help='Codes that mean "missing": -9 for all columns, mmse=99 for one, or crp= for none in that one.',
)
groups, blocks = (
    click.option(
        f"--{kind}",
        f"{kind}s",
        multiple=True,
        callback=_named_lists,
        metavar="NAME=A,B",
        help=f"A {kind} of features, by name or glob. Repeat it for more.",
    )
    for kind in ("group", "block")
)
ratios = click.option(
    "--ratios",
    "--ratio",
    multiple=True,
    callback=_named_lists,
    metavar="NAME=TOP,BOTTOM",
    help="A candidate that is one column over another. Repeat it for more.",
)
rivals = click.option(
    "--rivals",
    "--rival",
    multiple=True,
    callback=_named_lists,
    metavar="NAME=A,B",
    help="A fixed panel to compare with. Repeat it for more.",
)
prevalence = click.option("--prevalence", type=float, help="The share of cases where the model will be used.")
times = click.option(
    "--times",
    multiple=True,
    callback=_numbers,
    metavar="A,B",
    help="With --conversion, the times at which to score.",
)
sets = click.option(
    "--set",
    "sets",
    multiple=True,
    callback=_lists,
    metavar="A,B",
    help="A set of nuisances to try. Repeat it for more. Default: all.",
)
costs = _together(
    click.option(
        "--costs",
        "--cost",
        multiple=True,
        callback=_prices,
        metavar="A=1,B=2",
        help="The cost of each test: a column, a glob or a group, paid for once.",
    ),
    groups,
    click.option("--budget", type=float, help="The most that a panel may cost."),
)
reading = _together(
    _missing,
    click.option("--sheet", help="The sheet of a workbook that has several."),
    click.option(
        "--encoding", help="That of a text file that is not Unicode, such as cp1250. Default: cp1252."
    ),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if the file leaves it open."
    ),
)
subject = click.option("--subject", metavar="COLUMN", help="The id column; a person's rows stay together.")
time = click.option(
    "--time",
    metavar="COLUMN",
    help="The length of follow-up. --case is then the event, and --control the censored.",
)
competing = listed("--competing", "Events, such as death, after which the event cannot happen.")
horizon = click.option(
    "--horizon", type=float, help="With follow-up times, the time by which risks are meant."
)
folder = click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for the report and tables.",
)
labelled = _together(
    click.option("--outcome", metavar="COLUMN", help="Default: as in the study."),
    listed("--case", "Default: as in the study."),
    listed("--control", "Default: as in the study."),
    time,
    competing,
    subject,
    reading,
)
study = _together(
    click.argument("data", metavar="FILE...", nargs=-1, type=EXISTING_FILE),
    click.option(
        "--settings", type=EXISTING_FILE, help="A TOML file of options, such as a run's settings.toml."
    ),
    click.option("--outcome", metavar="COLUMN", help="The column with the diagnosis."),
    listed("--case", "The labels of the cases."),
    listed("--control", "The labels of the controls."),
    time,
    competing,
    listed("--adjust", "Nuisance columns to regress out, such as age,sex."),
    listed("--reference", "The healthy group that defines normal ageing. Default: the controls."),
    subject,
    click.option("--site", metavar="COLUMN", help="The hospital or scanner. Each is left out in turn."),
    listed("--features", "The candidates, by name or glob. Default: every other column."),
    listed("--exclude", "Columns that are not candidates, by name or glob."),
    listed("--always", "Predictors in every panel."),
    ratios,
    listed("--describe", "Columns to break the results down by."),
    listed("--follow-up", "Later outcomes or their times, which are never candidates."),
    listed("--categorical", "Numeric columns that are codes."),
    click.option(
        "--display",
        multiple=True,
        callback=_names,
        metavar="COLUMN=NAME",
        help="What the report calls a column. Repeat it for more. Units and levels go in a settings file.",
    ),
    click.option(
        "--average-sides", is_flag=True, help="Use the mean of FreeSurfer's left and right columns."
    ),
    click.option(
        "--smallest-group",
        type=int,
        help="Outputs neither name nor describe a group of fewer people. Default: 5.",
    ),
    reading,
)
running = _together(
    click.option("--seed", "random_state", type=int, default=0, show_default=True),
    click.option("--n-jobs", type=int, help="Threads. Default: all cores."),
    click.option(
        "--checkpoint",
        type=click.Path(file_okay=False, path_type=Path),
        help="A folder of finished tasks, from which the same command goes on if killed.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler, on whose workers the tasks run."),
    folder,
)
search = _together(
    click.option("--max-features", type=int, help="The most features in a panel."),
    click.option("--feature-penalty", type=float, help="The AUC that a feature must add. Default: 0.005."),
    click.option("--n-runs", type=int, help="The number of genetic searches."),
    click.option("--n-generations", type=int, help="The length of each search."),
    click.option("--clip", type=float, help="The share of each tail of a feature that is pulled in."),
    click.option("--outer-folds", type=int, help="The folds of the nested validation. Default: 10."),
    click.option("--outer-repeats", type=int, help="How often those folds are drawn."),
    running,
)
