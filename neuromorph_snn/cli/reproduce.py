"""The command ``reproduce``."""

from pathlib import Path
from typing import Any

import click

from neuromorph_snn.cli import options


@click.command("reproduce", short_help="Run an experiment of the SPCNNet or SPT paper.")
@click.argument("experiment", type=str.lower)
@click.argument("path", required=False, type=click.Path(path_type=Path))
@options.output("Folder for scores.csv and table.md.")
@options.models
@click.option(
    "--dataset",
    type=str.lower,
    metavar="NAME",
    help="celegans, zebrafish or neumorph: whose settings and published figures to use.",
)
@click.option("--grouped", is_flag=True, help="Keep each group on one side of a split.")
@options.labelling
@options.params
@options.parts
@options.seed
@options.device
@options.reading
def command(output: Path, **settings: Any) -> None:
    """Run an experiment on five 80/20 splits, and print the published figures beside it.

    EXPERIMENT is methods, ablation or parameters (SPCNNet), or encoding or neurons (SPT).
    PATH is a fetched data set or your own collection; without it, the bundled C. elegans cells
    are used. If stopped, the same command resumes from its finished fits.

    \b
    Example:
      neuromorph-snn reproduce methods --models lr,svm,spcnnet -o methods/
    """
    from neuromorph_snn.evaluation.experiments import reproduce
    from neuromorph_snn.output import check_writable

    check_writable(output / "scores.csv")
    result = reproduce(store=output / ".folds", **settings)
    result.save(output)
    click.echo(result)
    if result.failures:
        raise click.ClickException(f"The table lacks {', '.join(result.failures)}.")
