"""The command line. A command's module is imported only when it is used."""

import atexit
import gc
import importlib
import os
import sys

import click

from networks.errors import InputError
from prover.options import ONE_THREAD

COMMANDS = (
    "verify", "export", "run", "plot", "report", "reproduce", "check", "baseline", "compare",
    "range", "monotone", "difference", "robustness", "harden",
    "generate", "solvers", "formulations", "tune", "supports",
)  # fmt: skip


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return importlib.import_module(f"bench.commands.{cmd_name}").command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="relubench", message="%(version)s")
@click.version_option("relubench", "--name", message="%(version)s", help="Show the name and exit.")
def cli() -> None:
    """Verify neural networks by MILP, and measure where that stops scaling."""


def main() -> None:
    os.environ.update(ONE_THREAD)
    atexit.register(gc.freeze)  # Collecting the libraries' objects would only delay the exit.
    try:
        sys.exit(cli.main(standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        message = error.format_message()
    except InputError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError:
        message = "out of memory: this input is too large for the memory available"
    except click.Abort:
        sys.exit(130)
    click.echo(f"error: {message}", err=True)
    sys.exit(2)
