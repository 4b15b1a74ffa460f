"""The command line: thin commands over the library."""

import atexit
import gc
import logging
from importlib import import_module
from typing import Any

import click

from neuromorph_snn import InputError, __version__

COMMANDS = ("demo", "check", "features", "train", "predict", "compare", "fetch", "reproduce")


class _Commands(click.Group):
    """Finds each command in the module of its name, and shows input errors as plain text."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        log = logging.getLogger("neuromorph_snn")
        handler, level = logging.StreamHandler(), log.level
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        # torch and scikit-learn bring a million objects that live to the end. Searching them for
        # garbage again and again, and once more at exit, would take a quarter of a short command.
        thresholds = gc.get_threshold()
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error
        finally:
            gc.set_threshold(*thresholds)
            log.removeHandler(handler)
            log.setLevel(level)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="neuromorph-snn")
def main() -> None:
    """Classify neuron morphologies.

    \b
    Example:
      neuromorph-snn train cells/ --labels labels.csv -o cells.nmsnn
      neuromorph-snn predict cells.nmsnn new/ -o predictions.csv
    """
