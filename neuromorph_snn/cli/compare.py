"""The command ``compare``."""

from pathlib import Path
from typing import Any

import click

from neuromorph_snn.cli import options


@click.command("compare", short_help="Test several models on your cells and write a report.")
@click.argument("path", type=options.EXISTING)
@options.output("Folder for report.html, scores.csv and predictions.csv.")
@options.models
@click.option(
    "--folds",
    "n_folds",
    type=click.IntRange(2),
    default=5,
    help="Number of folds, unless the table has a fold column.  [default: 5]",
)
@options.labelling
@options.modelling
@options.reading
def command(path: Path, output: Path, **settings: Any) -> None:
    """Test several models on the same folds of a labelled collection, and write a report.

    The default models are auto, spcnnet, forest, lr, svm, knn and drnn. A --param applies to
    those that have the setting. If stopped, the same command resumes from its finished folds.

    \b
    Example:
      neuromorph-snn compare cells/ --labels labels.csv --models lr,forest,spcnnet -o results/
    """
    from neuromorph_snn.evaluation import compare
    from neuromorph_snn.output import check_writable
    from neuromorph_snn.reporting import write_report

    for name in ("report.html", "scores.csv", "predictions.csv"):
        check_writable(output / name, [settings["labels"] or path])
    comparison = compare(path, store=output / ".folds", **settings)
    click.echo(comparison)
    click.echo(f"\nWrote {write_report(comparison, output)}")
    if comparison.failures:
        raise click.ClickException(f"The report lacks {', '.join(comparison.failures)}.")
