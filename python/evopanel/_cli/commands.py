"""The subcommands."""

import re
from pathlib import Path
from typing import Any

import click

import evopanel as ep
from evopanel._cli import options
from evopanel._cli.run import analyse, check_table_path, deliver, plain_warnings, with_settings, write_table

_HEADER_OF_PREDICTIONS = re.compile(rb",predicted,imputed,reason(,caution)?(,panel_score)?(,zone)?$")
_HEADER_OF_CONVERSIONS = re.compile(rb",time,status$")


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="evopanel")
def cli() -> None:
    """Find the few measurements that predict a diagnosis once age and sex are accounted for."""


cli.command_class = options.Command


@cli.command()
@options.study
@click.option("--method", default="consensus", show_default=True, help="consensus, best, published or exact.")
@click.option("--n-permutations", default=0, help="Shuffles for a permutation test, such as 199.")
@options.horizon
@click.option("--sensitivity", type=float, help="The share of cases not to rule out. Default: 0.9.")
@click.option("--specificity", type=float, help="The share of controls not to rule in. Default: 0.9.")
@options.prevalence
@options.rivals
@click.option("--predictions", is_flag=True, help="Also save each person's held-out risks.")
@options.costs
@click.option(
    "--include-nuisances/--no-include-nuisances",
    default=True,
    help="Whether the adjust columns are terms of the risk. Default: yes.",
)
@options.search
def run(**arguments: Any) -> None:
    """Find a panel, and its AUC on new people.

    \b
    evopanel run clinic.csv --outcome diagnosis --case AD --control Control --adjust age,sex -o out
    """
    analyse("run", "find_panel", arguments)


@cli.command()
@options.running
def demo(**arguments: Any) -> None:
    """Find a panel in the bundled spinal-fluid data (Craig-Schapiro et al. 2011).

    \b
    evopanel demo -o out
    """
    roles = {"outcome": "Class", "case": "Impaired", "control": "Control", "adjust": ["age", "male"]}
    analyse("run", "find_panel", {"data": [ep.datasets.CSF_PATH], **roles, **arguments})


@cli.command()
@options.study
def check(**arguments: Any) -> None:
    """Show what is read, each column's role, the groups, and any doubts. With only a file, suggest a command.

    \b
    evopanel check clinic.csv
    evopanel check clinic.csv --outcome diagnosis --case AD --control Control --adjust age,sex
    """
    from evopanel._cli.check import check_lines
    from evopanel._cli.shell import without_python

    for line in check_lines(with_settings(arguments)[0]):
        click.echo(without_python(line))


@cli.command()
@options.study
@click.option("--n-splits", default=1000, show_default=True, help="Splits behind each Monte Carlo AUC.")
@click.option("--rho", type=float, help="The paper's form of the feature penalty.")
@options.search
def replicate(**arguments: Any) -> None:
    """Run the search of Johnson et al. (2014), with all its tables.

    \b
    evopanel replicate clinic.csv --outcome diagnosis --case AD --control Control -o out
    """
    analyse("replicate", "replicate_search", arguments)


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
def adjust(**arguments: Any) -> None:
    """Compare ways of adjusting for nuisances, as Koikkalainen et al. (2012) do.

    \b
    evopanel adjust clinic.csv --outcome diagnosis --case AD --control Control --adjust age,sex -o out
    """
    analyse("adjust", "compare_adjustments", arguments)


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
@click.option("--n-permutations", default=20, show_default=True, help="Shuffles for the permutation test.")
@options.running
def opls(**arguments: Any) -> None:
    """Classify with OPLS and age correction, as Falahati et al. (2016) do.

    \b
    evopanel opls mri.csv --outcome group --case AD --control Control --adjust age --transfer MCI -o out
    """
    analyse("opls", "opls", arguments)


@cli.command()
@click.argument("model", type=options.EXISTING_FILE)
@click.argument("files", nargs=-1, required=True, type=options.EXISTING_FILE)
@options.horizon
@options.reading
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A CSV file to write.")
def predict(model: Path, files: tuple[Path, ...], output: Path | None, **arguments: Any) -> None:
    """Give each row of a file its probability of being a case, or its OPLS score.

    \b
    evopanel predict out/model.json new.csv -o risks.csv
    """
    check_table_path(output, files, _HEADER_OF_PREDICTIONS, "predictions")
    loaded = ep.load(model)
    with plain_warnings():
        table = loaded.predict(files, **arguments)
    write_table(table, output)
    if arguments["horizon"] not in (None, loaded.horizon):
        click.echo(
            f"predicted and zone are still those of the model's horizon, {loaded.horizon:g}.", err=True
        )
    if filled := int((table["imputed"] != "").sum()):
        click.echo(f"{filled} of {len(table)} rows had gaps, which the model filled.", err=True)
    if len(cautions := table["caution"][table["caution"] != ""]):
        click.echo(
            f"{len(cautions)} of {len(table)} rows have a caution. In the first, {cautions.iloc[0]}.",
            err=True,
        )
    if len(refused := table["reason"][table["reason"] != ""]):
        message = f"{len(refused)} of {len(table)} rows could not be scored. In the first, {refused.iloc[0]}."
        if len(refused) == len(table):
            raise ValueError(message)
        click.echo(message, err=True)


@cli.command()
@click.argument("model", type=options.EXISTING_FILE)
@click.argument("files", nargs=-1, required=True, type=options.EXISTING_FILE)
@options.labelled
@options.horizon
@options.prevalence
@options.folder
def validate(model: Path, files: tuple[Path, ...], output: Path | None, **arguments: Any) -> None:
    """Measure a saved model's AUC and calibration in another cohort.

    \b
    evopanel validate out/model.json other_hospital.csv -o validation
    """
    deliver(lambda: ep.load(model).validate(files, **arguments), "validate", output)


@cli.command()
@click.argument("model", type=options.EXISTING_FILE)
@click.argument("files", nargs=-1, type=options.EXISTING_FILE)
@options.prevalence
@options.labelled
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A new model file."
)
def adapt(model: Path, files: tuple[Path, ...], output: Path, **arguments: Any) -> None:
    """Adapt a saved model to another site from its people, or to another prevalence.

    \b
    evopanel adapt out/model.json local_controls.csv --prevalence 0.2 -o local_model.json
    """
    if output.exists():
        raise ValueError(f"{output} exists, and would be overwritten. Choose another name.")
    with plain_warnings():
        adapted = ep.load(model).adapt(files or None, **arguments)
        adapted.save(output)
    if files:
        click.echo(f"Saved to {output}. Validate it on other people than these.")
        return
    click.echo(f"Saved to {output}. Its risks now hold where {arguments['prevalence'] * 100:g}% are cases.")
    if adapted._contents.sites:
        click.echo(
            "A new site's tests may also read differently. To allow for that, give its healthy people."
        )


@cli.command()
@click.argument("files", nargs=-1, required=True, type=options.EXISTING_FILE)
@click.option("--subject", metavar="COLUMN", required=True, help="The id column.")
@click.option("--time", metavar="COLUMN", required=True, help="The time or date of each visit.")
@click.option("--diagnosis", metavar="COLUMN", required=True, help="The diagnosis at each visit.")
@options.listed("--start", "The diagnoses from which people convert.")
@options.listed("--to", "The diagnoses to which they convert.")
@options.competing
@click.option(
    "--end",
    metavar="COLUMN",
    help="If the diagnosis is each person's final one: the time of it, or else of the last contact.",
)
@options.reading
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A CSV file to write.")
def conversions(files: tuple[Path, ...], output: Path | None, **arguments: Any) -> None:
    """Turn a table of visits into one row for each person, with a time and a status.

    \b
    evopanel conversions visits.csv --subject id --time month --diagnosis dx --start MCI --to AD -o people.csv
    """
    from evopanel._intake.conversions import NEVER_SEEN_AGAIN

    check_table_path(output, files, _HEADER_OF_CONVERSIONS, "conversions")
    table = ep.conversions(files, **arguments)
    write_table(table, output)
    counts = ", ".join(f"{count} {status}" for status, count in table["status"].value_counts().items())
    click.echo(f"{len(table)} people: {counts}.", err=True)
    for reason, count in table.attrs["left_out"].items():
        click.echo(f"Left out: {count} {reason}.", err=True)
    if left_out := table.attrs["left_out"]:
        advice = "Note these counts for your paper's flow diagram, since no later report has them."
        if NEVER_SEEN_AGAIN in left_out:
            advice += (
                " People who were never seen again may differ from the rest, so compare their baselines."
            )
        click.echo(advice, err=True)
    if count := table.attrs["censored_before_competing"]:
        click.echo(
            f"Censored at their last visit: {count} whose competing event came long after it.", err=True
        )
    if others := table.attrs["other_diagnoses"]:
        click.echo(f"These diagnoses count as not converted: {', '.join(others)}.", err=True)
    if output:
        click.echo(f"Saved to {output}. Give it to `evopanel check` next.", err=True)
