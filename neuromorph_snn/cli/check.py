"""The command ``check``."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click

from neuromorph_snn import InputError
from neuromorph_snn.cli import options
from neuromorph_snn.output import check_writable, write_csv

HEADER = ("file", "status", "n_nodes", "n_roots", "cable_length", "message")
_LINE = "{:<9}{:>10}{:>7}{:>15}  {}"


def _inspect(parts: str, neuron: Any) -> tuple[int, int, float, list[str]]:
    from neuromorph_snn.morphology import make_arbor

    warnings = []
    try:
        make_arbor(neuron, parts)
    except InputError as error:
        warnings.append(str(error).removeprefix(f"{neuron.name}: ").rstrip("."))
    return neuron.n_nodes, neuron.n_roots, round(neuron.cable_length, 3), warnings


def _make_rows(outcomes: Iterable[Any], counts: Counter[str]) -> Iterator[tuple]:
    for outcome in outcomes:
        counts[outcome.status] += 1
        *figures, warnings = outcome.value or (None, None, None, [])
        message = "; ".join(filter(None, [outcome.message, *warnings]))
        yield outcome.name, outcome.status, *figures, message


def _print_rows(rows: Iterable[tuple]) -> None:
    click.echo(_LINE.format("status", "nodes", "roots", "cable (um)", "file"))
    for name, status, n_nodes, n_roots, cable, message in rows:
        figures = ("",) * 3 if cable is None else (f"{n_nodes:,}", f"{n_roots:,}", f"{cable:,.1f}")
        text = message if message.startswith(name) else ": ".join(filter(None, [name, message]))
        click.echo(_LINE.format(status, *figures, click.format_filename(text)))


@click.command("check", short_help="Say whether each file is ok, repaired or refused.")
@options.paths
@options.output("Write the table to this CSV file.  [default: print it]", default=None)
@options.parts
@options.reading
def command(paths: tuple[Path, ...], output: Path | None, parts: str, **reading: Any) -> None:
    """Say for each file whether it is ok, repaired or refused, and why.

    PATH is a file, a folder or a zip or tar archive. No file is changed. The exit status is 1
    if any is refused.

    \b
    Example:
      neuromorph-snn check cells/ -o check.csv
    """
    from neuromorph_snn.datasets import map_files

    counts: Counter[str] = Counter()
    label = "Checking" if output else None
    rows = _make_rows(map_files(partial(_inspect, parts), paths, label=label, **reading), counts)
    if output:
        write_csv(check_writable(output, inputs=paths), HEADER, rows)
    else:
        _print_rows(rows)
    summary = ", ".join(f"{counts[status]:,} {status}" for status in ("ok", "repaired", "refused"))
    click.echo(f"{summary}. Wrote {output}" if output else f"{summary}.", err=True)
    if counts["refused"]:
        raise SystemExit(1)
