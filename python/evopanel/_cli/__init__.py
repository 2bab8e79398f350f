"""The command line. It imports the rest of the package only when a command runs."""

import io
import sys

import click

from evopanel._cli.commands import cli


def main() -> None:
    """Bad input gives one line on standard error, and Ctrl-C the exit code 130."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A name that the terminal cannot show should not cost a finished analysis.
            stream.reconfigure(errors="backslashreplace")
    try:
        cli(standalone_mode=False)
    except click.Abort, KeyboardInterrupt:
        click.echo("Interrupted.", err=True)
        sys.exit(130)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        click.echo(f"Error: {error.format_message()}", err=True)
        sys.exit(error.exit_code)
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {' '.join(str(error).splitlines())}")
