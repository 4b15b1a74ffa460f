"""The command ``predict``."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import click

from neuromorph_snn.cli import options
from neuromorph_snn.output import check_writable, write_csv

HEADER = ("file", "predicted", "confidence", "class_set", "novel", "status", "message")
_CELLS_IN_BATCH = 256
_MOST_CELLS_ON_PAGE = 5000


def _assess(model: Any, outcomes: Iterator[Any]) -> Iterator[tuple[Any, Any]]:
    """Pair each file's outcome with its row of ``model.assess``, or with None if it was refused."""
    while batch := list(islice(outcomes, _CELLS_IN_BATCH)):
        cells = [outcome.value for outcome in batch if outcome.value]
        rows = iter(model.assess(cells).to_dict("records") if cells else ())
        yield from ((outcome, next(rows) if outcome.value else None) for outcome in batch)


def _make_rows(pairs: Iterable[tuple], columns: list[str], counts: Counter[str]) -> Iterator[list]:
    for outcome, row in pairs:
        counts["labelled" if row else "refused"] += 1
        if row is None:
            blanks = [None] * (len(columns) + 1)
            yield [outcome.name, None, None, None, None, outcome.status, outcome.message, *blanks]
            continue
        counts["novel"] += row["novel"]
        yield [
            outcome.name,
            row["predicted"],
            row["confidence"],
            "|".join(map(str, row["class_set"])),
            row["novel"],
            outcome.status,
            "; ".join(filter(None, [row["message"], outcome.message])),
            *(row[column] for column in columns),
            "|".join(row["similar"]),
        ]


def _write_page(page: Path, pairs: list[tuple], training: Path, model: Any, reader: Any) -> None:
    from dataclasses import replace

    import pandas as pd

    from neuromorph_snn.datasets import map_files
    from neuromorph_snn.reporting import write_similar_page

    new = [replace(outcome.value, name=outcome.name) for outcome, row in pairs if row]
    table = pd.DataFrame([row for _, row in pairs if row])
    wanted = {name for names in table["similar"] for name in names}
    describe = model.describer()
    found = map_files(
        lambda neuron: describe(neuron) if neuron.name in wanted else None,
        training,
        scale=model.scale,
        reader=reader,
        jobs=model.n_jobs,
    )
    drawn = {outcome.name: outcome.value for outcome in found if outcome.value}
    if missing := wanted - drawn.keys():
        click.echo(
            f"{training} lacks {len(missing)} training cells, such as {min(missing)}.", err=True
        )
    write_similar_page(page, new, table, drawn, model.training_labels())
    click.echo(f"Wrote {page}", err=True)


@click.command("predict", short_help="Label new cells with a saved model.")
@click.argument("model_file", metavar="MODEL", type=options.EXISTING)
@options.paths
@options.output("The CSV file to write.")
@click.option("--page", type=click.Path(path_type=Path), help="Also draw the cells on this page.")
@click.option("--training", type=options.EXISTING, help="The PATH given to train; for --page.")
@options.parts
@options.reading
@options.device
@click.pass_context
def command(
    context: click.Context,
    model_file: Path,
    paths: tuple[Path, ...],
    output: Path,
    page: Path | None,
    training: Path | None,
    parts: str,
    device: str,
    **reading: Any,
) -> None:
    """Label the cells in each PATH, and flag those that are unlike the training cells.

    The model remembers --scale and --parts: give them only if the new files have other units or
    further parts. A bad file gets a row that says why, and makes the exit status 1.

    \b
    Example:
      neuromorph-snn predict cells.nmsnn new/ -o predictions.csv
      neuromorph-snn predict cells.nmsnn new/ -o predictions.csv --training cells/ --page new.html
    """
    from neuromorph_snn.classifiers import load_model
    from neuromorph_snn.datasets import map_files

    if (page is None) != (training is None):
        raise click.UsageError("--page and --training go together.")
    for path in filter(None, [output, page]):
        check_writable(path, inputs=[model_file, *paths])
    model = load_model(model_file)
    model.n_jobs, model.device = reading["jobs"], device
    source, default = context.get_parameter_source, click.core.ParameterSource.DEFAULT
    if source("parts") is not default:
        model.parts = parts
    if source("scale") is default:
        reading["scale"] = model.scale
        if model.scale != 1:
            click.echo(f"Reading with --scale {model.scale}, as in training.", err=True)
    pairs: Iterator[tuple] = _assess(
        model, map_files(model.describer(), paths, label="Labelling", **reading)
    )
    shown = list(islice(pairs, _MOST_CELLS_ON_PAGE if page else 0))
    columns, counts = [f"p_{name}" for name in model.classes_], Counter[str]()
    rows = _make_rows((pair for part in (shown, pairs) for pair in part), columns, counts)
    write_csv(output, [*HEADER, *columns, "similar"], rows)
    click.echo(
        f"{counts['labelled']:,} labelled ({counts['novel']:,} of them novel), "
        f"{counts['refused']:,} refused. Wrote {output}",
        err=True,
    )
    if page and training and any(row for _, row in shown):
        if counts["labelled"] + counts["refused"] > len(shown):
            click.echo(f"The page covers the first {len(shown):,} files.", err=True)
        _write_page(page, shown, training, model, reading["reader"])
    if counts["refused"]:
        raise SystemExit(1)
