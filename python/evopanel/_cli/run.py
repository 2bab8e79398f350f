"""From a command's options and settings file to a study, its analysis and its folder."""

import inspect
import re
import sys
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import evopanel as ep

if TYPE_CHECKING:
    from evopanel._results.base import Result


def _tell_doubts(doubts: Sequence[str], told: Collection[str] = ()) -> None:
    from evopanel._cli.shell import without_python

    for number, doubt in enumerate(doubts, 1):
        if doubt not in told:
            click.echo(f"Doubt {number}: {without_python(doubt)}", err=True)


def deliver(
    analyse: Callable[[], "Result"],
    command: str,
    output: Path | None,
    told: Collection[str] = (),
    /,
    **saving: bool,
) -> None:
    """`told` has the doubts that `analyse` has already shown when it ends."""
    from evopanel._cli.shell import without_python
    from evopanel._output.folder import check_folder

    if output:
        check_folder(output, command)
    result = analyse()
    try:
        if output:
            result.save(output, **saving)
    finally:
        click.echo(without_python(result._overview().text()))
        _tell_doubts(result.doubts, told)
    if output:
        click.echo(f"\nSaved to {output}; open {output / 'report.html'}.")


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Shows them without Python's file and line."""
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always", UserWarning)
        yield
    for notice in notices:
        click.echo(notice.message, err=True)


def check_table_path(
    output: Path | None, inputs: Collection[Path], header: re.Pattern[bytes], what: str
) -> None:
    """Only an earlier table of the same kind, known by the end of its `header`, may be overwritten."""
    from evopanel._utils.system import check_closed

    if output:
        check_closed(output)
    if output and output.suffix.lower().startswith((".xls", ".ods")):
        raise ValueError(f"This command writes CSV, which Excel opens. Name the file {output.stem}.csv.")
    if output and output.is_file() and output.stat().st_size:
        with output.open("rb") as earlier:
            is_ours = header.search(earlier.readline().strip())
        if not is_ours or any(map(output.samefile, inputs)):
            raise ValueError(
                f"{output} holds no earlier {what}, and would be overwritten. Choose another name."
            )


def write_table(table: Any, output: Path | None) -> None:
    from evopanel._output.files import BYTE_ORDER_MARK, csv_text, write_file

    text = csv_text(table)
    if output:
        write_file(output, text)
    else:
        click.echo(text.removeprefix(BYTE_ORDER_MARK) if sys.stdout.isatty() else text, nl=False)


def with_settings(arguments: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options, over those of the settings file; and that file's record of its run."""
    from evopanel._settings import read_settings

    context = click.get_current_context()
    path = arguments.pop("settings", None)
    stored = read_settings(path) if path else {"data": []}
    if (command := stored.pop("command", context.info_name)) != context.info_name != "check":
        raise ValueError(f"{path} holds the settings of `evopanel {command}`.")
    record, data = stored.pop("record", {}), stored.pop("data")
    for name, value in stored.items():
        if isinstance(arguments.get(name), bool) and not isinstance(value, bool):
            raise ValueError(f"In {path}, {name} must be true or false, without quotes.")
    if not isinstance(record, dict):
        raise ValueError(f"In {path}, record is evopanel's own table. Leave it out.")
    if "output" in stored:
        stored["output"] = path.parent / str(stored["output"])
    typed = {name for name in arguments if context.get_parameter_source(name) is ParameterSource.COMMANDLINE}
    merged = arguments | {name: value for name, value in stored.items() if name not in typed}
    if "display" in typed and isinstance(stored.get("display"), dict):
        merged["display"] = stored["display"] | arguments["display"]
    if not (arguments["data"] or data):
        raise click.UsageError("Name a data file.")
    if arguments["data"]:
        record.pop("data_sha256", None)
    return merged | {"data": list(arguments["data"] or data)}, record


def taken(arguments: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    """An option that was not given is left to the default of the Python call."""
    found = {name: arguments.pop(name) for name in names if name in arguments}
    return {name: value for name, value in found.items() if value is not None}


def _check_record(study: "ep.Study", command: str, record: dict[str, Any]) -> None:
    from evopanel._settings import versions

    for source, digest in zip(study._intake.sources, record.get("data_sha256", []), strict=False):
        if source.sha256 != digest:
            raise ValueError(
                f"{source.path} has changed since these settings were saved. To use them on it anyway, "
                "name the file on the command line."
            )
    then = record.get("versions", {})
    now = versions()
    if command in ("run", "replicate") and str(then.get("evopanel")).startswith("0.1."):
        click.echo(
            f"The saved run used evopanel {then['evopanel']}. The default model has changed since, so the "
            "numbers will differ. The changelog says how.",
            err=True,
        )
    elif changed := [f"{name} {then[name]}" for name in now if then.get(name, now[name]) != now[name]]:
        click.echo(f"The saved run used {', '.join(changed)}, so figures may differ.", err=True)


def left_out_lines(columns: Any) -> list[str]:
    from evopanel._intake.columns.roles import Role
    from evopanel._utils.arguments import listing

    groups = columns[columns["role"] == Role.LEFT_OUT].groupby("note")
    return [f"Left out ({reason}): {listing(own.index, 6)}" for reason, own in groups]


@contextmanager
def _cluster(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise ValueError('--scheduler needs an extra: in the clone, pip install ".[cluster]".') from None
    # Workers of a batch system may wait in its queue for a while.
    with Client(scheduler), parallel_config(backend="dask", wait_for_workers_timeout=3600):
        yield


def analyse(command: str, method: str, given: dict[str, Any]) -> None:
    """Runs one of a study's analyses."""
    from evopanel._search.search import SETTINGS
    from evopanel._utils.arguments import suggestion

    arguments, record = with_settings(given)
    if absent := [f"--{name}" for name in ("outcome", "case", "control") if arguments.get(name) is None]:
        raise click.UsageError(f"Give {', '.join(absent)}. `evopanel check FILE` suggests them.")
    output = arguments.pop("output")
    saving = taken(arguments, ["predictions"] if command == "run" else [])
    if saving.get("predictions") and not output:
        raise click.UsageError("--predictions needs a folder. Give it with -o.")
    roles = taken(arguments, inspect.signature(ep.Study).parameters)
    scheduler = arguments.pop("scheduler")
    known = list(inspect.signature(getattr(ep.Study, method)).parameters)[1:]
    known = [*known[:-1], *SETTINGS] if "settings" in known else known
    if unknown := [name for name in arguments if name not in known]:
        hint = suggestion(unknown[0], [*known, *inspect.signature(ep.Study).parameters])
        raise ValueError(f"`evopanel {command}` has no setting {unknown[0]!r}.{hint}")

    told: list[str] = []

    def work() -> Any:
        study = ep.Study(**roles)
        _check_record(study, command, record)
        click.echo("\n".join([repr(study), *left_out_lines(study.columns)]), err=True)
        _tell_doubts(study.doubts)
        told.extend(study.doubts)
        with _cluster(scheduler):
            return getattr(study, method)(**taken(arguments, known))

    deliver(work, command, output, told, **saving)
