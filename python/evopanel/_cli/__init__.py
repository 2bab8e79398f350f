"""The command line."""

import sys
import time
from pathlib import Path

import click


@click.group()
def cli() -> None:
    """Find the few measurements that predict a diagnosis."""


def _search(file: Path, outcome: str, case: str, control: str, adjust: str, seed: int) -> None:
    import pandas as pd

    import evopanel as ep
    from evopanel._tables.frames import find_columns

    frame = pd.read_csv(file)
    labels = frame.pop(find_columns(frame, outcome, "outcome")[0]).astype(str)
    for label in (case, control):
        if not (labels == label).any():
            raise ValueError(f"No row has {outcome} = {label!r}.")
    kept = labels.isin([case, control])
    started = time.perf_counter()
    selector = ep.GeneticSelector(
        "published", adjust=adjust.split(",") if adjust else None, random_state=seed
    )
    selector.fit(frame[kept], labels[kept] == case)
    best = selector.runs_.iloc[int(selector.runs_["fitness"].argmax())]
    click.echo(f"50 runs of 300 generations in {time.perf_counter() - started:.2f} s ({ep.simd_width()})")
    click.echo(f"Panel: {', '.join(best['features'])}")
    click.echo(f"Search score: {best['search_score']:.3f} (the search's own, and optimistic)")
    click.echo(f"Selection frequency:\n{selector.frequencies_.nlargest(10).to_string()}")


@cli.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--outcome", required=True)
@click.option("--case", required=True)
@click.option("--control", required=True)
@click.option("--adjust", default="")
@click.option("--seed", default=0)
def run(file: Path, outcome: str, case: str, control: str, adjust: str, seed: int) -> None:
    """Search a CSV file for a panel."""
    _search(file, outcome, case, control, adjust, seed)


@cli.command()
def demo() -> None:
    """Search the bundled spinal-fluid data."""
    from evopanel.datasets import CSF_PATH

    _search(CSF_PATH, "Class", "Impaired", "Control", "age,male", 0)


def main() -> None:
    try:
        cli(standalone_mode=False)
    except click.Abort:
        sys.exit(130)
    except (click.ClickException, ValueError, OSError) as error:
        sys.exit(f"Error: {error.format_message() if isinstance(error, click.ClickException) else error}")
