"""The subcommands."""

import inspect
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import evopanel as ep
from evopanel._cli import options

if TYPE_CHECKING:
    from evopanel._results.base import Result


def _deliver(analyse: Callable[[], "Result"], output: Path | None) -> None:
    if output:
        # An unusable folder should be found before the work, and not after it.
        nearest = next(folder for folder in (output, *output.absolute().parents) if folder.exists())
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise ValueError(f"Cannot write to {output}: {error.strerror}.") from None
    result = analyse()
    if output:
        result.save(output)
    click.echo(result)
    if output:
        click.echo(f"\nSaved to {output}; open {output / 'report.html'}.")


def _study(files: tuple[Path, ...], arguments: dict[str, Any]) -> "ep.Study":
    """Takes the study's own arguments out of `arguments`."""
    names = [name for name in inspect.signature(ep.Study).parameters if name in arguments]
    study = ep.Study(list(files), **{name: arguments.pop(name) for name in names})
    click.echo(study, err=True)
    for reason, columns in study.columns.query("role == 'left out'").groupby("note"):
        shown = ", ".join(columns.index[:6]) + (f" and {len(columns) - 6} more" if len(columns) > 6 else "")
        click.echo(f"Left out ({reason}): {shown}", err=True)
    return study


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="evopanel")
def cli() -> None:
    """Find the few measurements that predict a diagnosis once age and sex are accounted for."""


@cli.command()
@options.study
@click.option("--method", default="consensus", show_default=True, help="consensus or published.")
@click.option("--n-permutations", default=0, help="Shuffles for a permutation test, such as 199.")
@options.search
def run(files: tuple[Path, ...], output: Path | None, **arguments: Any) -> None:
    """Find a panel, and its AUC on new people.

    \b
    evopanel run clinic.csv --outcome diagnosis --case AD --control Control --adjust age,sex -o out
    """
    _deliver(lambda: _study(files, arguments).find_panel(**arguments), output)


@cli.command()
@options.running
def demo(output: Path | None, **arguments: Any) -> None:
    """Find a panel in the bundled spinal-fluid data (Craig-Schapiro et al. 2011)."""
    roles = {"outcome": "Class", "case": "Impaired", "control": "Control", "adjust": ["age", "male"]}
    _deliver(lambda: _study((ep.datasets.CSF_PATH,), roles).find_panel(**arguments), output)


@cli.command()
@options.study
@click.option("--n-splits", default=1000, show_default=True, help="Splits behind each Monte Carlo AUC.")
@click.option("--rho", type=float, help="The paper's form of the feature penalty.")
@options.search
def replicate(files: tuple[Path, ...], output: Path | None, **arguments: Any) -> None:
    """Run the search of Johnson et al. (2014), with all its tables.

    \b
    evopanel replicate clinic.csv --outcome diagnosis --case AD --control Control -o out
    """
    _deliver(lambda: _study(files, arguments).replicate_search(**arguments), output)


@cli.command()
@options.study
@options.groups
@options.sets
@click.option("--n-splits", default=100, show_default=True, help="Shared 90/10 splits.")
@click.option("--p-threshold", default=0.01, show_default=True, help="The filter's t-test level.")
@click.option("--max-missing", default=0.1, show_default=True, help="The filter's largest share of gaps.")
@click.option("--width", default=1.0, show_default=True, help="A stratum's reach, in SDs of each nuisance.")
@click.option(
    "--min-class-size", default=10, show_default=True, help="A smaller stratum falls back to all rows."
)
@click.option("--smote/--no-smote", default=True, help="Whether to balance the classes. Default: yes.")
@options.running
def adjust(files: tuple[Path, ...], output: Path | None, **arguments: Any) -> None:
    """Compare ways of adjusting for nuisances, as Koikkalainen et al. (2012) do.

    \b
    evopanel adjust clinic.csv --outcome diagnosis --case AD --control Control --adjust age,sex -o out
    """
    _deliver(lambda: _study(files, arguments).compare_adjustments(**arguments), output)


@cli.command()
@options.study
@options.blocks
@click.option("--n-orthogonal", type=int, help="Orthogonal components in each block. Default: by Q2.")
@click.option("--top-n-orthogonal", type=int, help="The same for the top model.")
@click.option("--cutoff", default=0.5, show_default=True, help="A higher score is called a case.")
@options.listed("--transfer", "The labels of a group to score that takes no part in training.")
@options.listed("--progressed", "The labels that mean progression in the follow-up columns.")
@options.listed("--stable", "The labels that mean no progression, if there are others too.")
@click.option("--conversion", metavar="COLUMN", help="The follow-up column with the time of conversion.")
@click.option("--last-seen", metavar="COLUMN", help="The follow-up column with the time last seen.")
@options.times
@click.option("--lost-as-stable", is_flag=True, help="Count people of unknown status as stable.")
@options.running
def opls(files: tuple[Path, ...], output: Path | None, **arguments: Any) -> None:
    """Classify with OPLS and age correction, as Falahati et al. (2016) do.

    \b
    evopanel opls mri.csv --outcome group --case AD --control Control --adjust age --transfer MCI -o out
    """
    _deliver(lambda: _study(files, arguments).opls(**arguments), output)


@cli.command()
@click.argument("model", type=options.EXISTING_FILE)
@click.argument("file", type=options.EXISTING_FILE)
@options.reading
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A CSV file to write.")
def predict(model: Path, file: Path, output: Path | None, **arguments: Any) -> None:
    """Give each row of a file its probability of being a case, or its OPLS score.

    \b
    evopanel predict out/model.json new.csv -o risks.csv
    """
    from evopanel._report.files import csv_text, write_files

    if output and output.exists() and (output.samefile(file) or output.samefile(model)):
        raise ValueError(f"{output} is an input, and would be overwritten. Choose another name.")
    table = ep.load(model).predict(file, **arguments)
    if output:
        write_files(output.parent, {output.name: csv_text(table)})
    else:
        click.echo(csv_text(table), nl=False)
    if len(refused := table["reason"][table["reason"] != ""]):
        click.echo(
            f"{len(refused)} of {len(table)} rows could not be scored. In the first, {refused.iloc[0]}.",
            err=True,
        )


@cli.command()
@click.argument("model", type=options.EXISTING_FILE)
@click.argument("file", type=options.EXISTING_FILE)
@click.option("--outcome", metavar="COLUMN", help="Default: as in the study.")
@options.listed("--case", "Default: as in the study.")
@options.listed("--control", "Default: as in the study.")
@options.subject
@options.reading
@options.folder
def validate(model: Path, file: Path, output: Path | None, **arguments: Any) -> None:
    """Measure a saved model's AUC and calibration in another cohort.

    \b
    evopanel validate out/model.json other_hospital.csv -o validation
    """
    if output and output.exists() and output.samefile(model.parent):
        raise ValueError(
            f"{output} holds the study's own report, which would be overwritten. Choose another folder."
        )
    _deliver(lambda: ep.load(model).validate(file, **arguments), output)
