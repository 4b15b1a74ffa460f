"""Options that several commands share."""

import ast
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from neuromorph_snn.errors import InputError

Decorator = Callable[[Any], Any]
EXISTING = click.Path(exists=True, path_type=Path)


def _combine(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _parse_scale(_: click.Context, __: click.Parameter, text: str) -> float | tuple[float, ...]:
    from neuromorph_snn.morphology.units import parse_scale

    try:
        return parse_scale(text)
    except InputError as error:
        raise click.BadParameter(str(error)) from error


def _parse_value(text: str) -> Any:
    words = {"true": True, "false": False, "none": None}
    try:
        return words[text.lower()] if text.lower() in words else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def _parse_params(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    if any("=" not in pair for pair in pairs):
        raise click.BadParameter("write NAME=VALUE, as in epochs=50.")
    split = (pair.split("=", 1) for pair in pairs)
    return {name.strip().replace("-", "_"): _parse_value(text.strip()) for name, text in split}


def _parse_models(_: click.Context, __: click.Parameter, text: str | None) -> list[str] | None:
    names = [name for name in re.split(r"[,;\s]+", (text or "").lower()) if name]
    return list(dict.fromkeys(names)) or None


def _join_cluster(ctx: click.Context, _: click.Parameter, address: str | None) -> None:
    from neuromorph_snn.parallel import cluster

    ctx.with_resource(cluster(address))


def _choice(*values: str) -> click.Choice:
    return click.Choice(values, case_sensitive=False)


def output(help: str, **settings: Any) -> Decorator:
    """The option ``-o``: required, unless `settings` says otherwise."""
    settings = settings or {"required": True}
    return click.option("-o", "--output", type=click.Path(path_type=Path), help=help, **settings)


paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=EXISTING)
seed = click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="Seed of every random choice."
)
jobs = click.option("--jobs", type=click.IntRange(1), help="Cores to use.  [default: all]")
device = click.option("--device", default="auto", help="auto (a GPU if there is one), cpu or cuda.")
models = click.option("--models", callback=_parse_models, help="Model names, joined by commas.")
parts = click.option(
    "--parts", type=_choice("all", "dendrites", "axon"), default="all", help="What to measure."
)
params = click.option(
    "--param",
    "params",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_parse_params,
    help="A model setting; may be repeated.",
)
frame = click.option(
    "--frame",
    type=_choice("oriented", "any", "registered"),
    help="oriented ignores position, any also orientation, registered neither.  "
    "[default: one of the first two, chosen from the training cells]",
)

#: Gives the arguments scale, reader and jobs.
reading = _combine(
    click.option(
        "--scale",
        default="1",
        callback=_parse_scale,
        help="Micrometres in one unit of the files: one number, or X,Y,Z for voxels.",
    ),
    click.option("--reader", type=_choice("navis", "neurom"), help="Read SWC with this library."),
    jobs,
    click.option(
        "--scheduler",
        metavar="ADDRESS",
        callback=_join_cluster,
        expose_value=False,
        help="Run on this Dask scheduler.",
    ),
)

#: Gives the arguments labels, label_column, group_column and skip_bad.
labelling = _combine(
    click.option("--labels", type=EXISTING, help="CSV, TSV or Excel table of files and labels."),
    click.option("--label-column", help="The column that holds the class.  [default: label]"),
    click.option("--group-column", help="The column of animals or labs.  [default: group]"),
    click.option("--skip-bad", is_flag=True, help="Leave out bad and missing files."),
)

#: Gives the arguments preset, params, parts, frame, seed and device.
modelling = _combine(
    click.option("--preset", type=_choice("paper"), help="Use the published settings."),
    params,
    parts,
    frame,
    seed,
    device,
)
