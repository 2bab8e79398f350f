"""The command line. It imports the rest of the package only when a command runs."""

import io
import sys

import click

from evopanel._cli.commands import cli


def main() -> None:
    """Bad input gives one line on standard error, and Ctrl-C the exit code 130."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Windows a pipe has a local code page, which would mangle ids. A name that a terminal cannot
            # show should not cost a finished analysis.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        # A glob such as "csf_*" is for columns, and click would match it with the names of files.
        cli(prog_name="evopanel", standalone_mode=False, windows_expand_args=False)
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
