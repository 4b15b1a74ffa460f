"""The command ``train``."""

from pathlib import Path
from typing import Any

import click

from neuromorph_snn.cli import options
from neuromorph_snn.output import check_writable


@click.command("train", short_help="Learn from labelled cells and save a model.")
@click.argument("path", type=options.EXISTING)
@click.option(
    "--model",
    default="auto",
    help="auto, spcnnet, spt, forest, lr, ...; an unknown name lists all.  [default: auto]",
)
@options.output("The model file to write.")
@options.labelling
@options.modelling
@options.reading
def command(
    path: Path,
    model: str,
    output: Path,
    params: dict[str, Any],
    seed: int,
    **given: Any,
) -> None:
    """Learn from the labelled cells in PATH, and save one model file.

    Labels come from --labels, else from PATH/labels.csv, else from the names of the folders.
    Use compare to learn how accurate a model is.

    \b
    Example:
      neuromorph-snn train cells/ --labels labels.csv -o cells.nmsnn
      neuromorph-snn train cells/ --model spcnnet --param epochs=50 -o spiking.nmsnn
    """
    from neuromorph_snn.classifiers import make_classifier, save_model
    from neuromorph_snn.datasets import load_collection

    settings = {name: given.pop(name) for name in ("preset", "parts", "frame", "device")}
    settings |= {"random_state": seed, "scale": given["scale"], "n_jobs": given["jobs"]}
    classifier = make_classifier(model).set_params(**settings | params)
    check_writable(output, inputs=[path, given["labels"]])
    cells = load_collection(path, keep=classifier.describer(), **given)
    save_model(classifier.fit(cells), output)
    click.echo(
        f"Trained {classifier.name} on {len(cells):,} cells of {len(classifier.classes_)} classes. "
        f"Wrote {output}",
        err=True,
    )
