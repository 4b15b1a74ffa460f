"""The command ``features``."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click

from neuromorph_snn import InputError
from neuromorph_snn.cli import options
from neuromorph_snn.output import check_writable, write_csv

_NOTES_SHOWN = 5


def _measure(neuron: Any, parts: str, columns: Any) -> Any:
    from neuromorph_snn.morphology import make_arbor
    from neuromorph_snn.representations.morphometrics import measure_columns

    return measure_columns(make_arbor(neuron, parts), columns)


def _make_rows(outcomes: Iterable[Any], counts: Counter[str]) -> Iterator[list]:
    for outcome in outcomes:
        kind = "refused" if outcome.error else "noted" if outcome.notes else "plain"
        counts[kind] += 1
        if outcome.error or (outcome.notes and counts["noted"] <= _NOTES_SHOWN):
            named = outcome.message.startswith(outcome.name)
            text = outcome.message if named else f"{outcome.name}: {outcome.message}"
            prefix = "Refused" if outcome.error else "Note"
            click.echo(f"{prefix}: {click.format_filename(text)}", err=True)
        if not outcome.error:
            yield [outcome.name, *outcome.value.tolist()]
    if counts["refused"] == counts.total():
        raise InputError("No file could be measured, so nothing was written.")


@click.command()
@options.paths
@options.output("The CSV file to write.")
@click.option(
    "--kind",
    type=click.Choice(("lmeasure", "all", "robust"), case_sensitive=False),
    default="lmeasure",
    show_default=True,
    help="L-Measure's 43 functions, all features, or all that ignore the spacing of nodes.",
)
@options.parts
@click.option(
    "--frame",
    type=click.Choice(("oriented", "any", "registered"), case_sensitive=False),
    default="oriented",
    show_default=True,
    help="oriented ignores position, any also orientation, registered neither.",
)
@options.reading
def command(
    paths: tuple[Path, ...], output: Path, kind: str, parts: str, frame: str, **reading: Any
) -> None:
    """Measure cells, and write a table with one row for each.

    PATH is a file, a folder or a zip or tar archive. An undefined value is left empty. A file
    that cannot be measured is named and gets no row, and the exit status is then 1.

    \b
    Example:
      neuromorph-snn features cells/ -o features.csv --kind all
    """
    from neuromorph_snn.datasets import map_files
    from neuromorph_snn.representations.morphometrics import columns_for, feature_names

    check_writable(output, inputs=paths)
    columns, names = columns_for(frame, kind), feature_names()
    work = partial(_measure, parts=parts, columns=columns)
    counts: Counter[str] = Counter()
    rows = _make_rows(map_files(work, paths, label="Measuring", **reading), counts)
    write_csv(output, ["file", *(names[column] for column in columns)], rows)
    if counts["noted"] > _NOTES_SHOWN:
        click.echo(f"{counts['noted']:,} files have notes; the command check lists all.", err=True)
    measured = counts.total() - counts["refused"]
    click.echo(f"{measured:,} measured, {counts['refused']:,} refused. Wrote {output}", err=True)
    if counts["refused"]:
        raise SystemExit(1)
