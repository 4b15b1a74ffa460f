"""The command ``fetch``."""

from typing import Any

import click

from neuromorph_snn.cli import options


@click.command("fetch")
@click.argument("manifest", required=False)
@options.output("The folder to fill.", required=False)
@click.option("--species", multiple=True, help="A species; may be repeated, like the next three.")
@click.option("--region", multiple=True, help="A brain region, at any level.")
@click.option("--cell-type", multiple=True, help="A cell type, at any level.")
@click.option("--archive", multiple=True, help="An archive, which is usually one lab.")
@click.option(
    "--label-by",
    metavar="FIELD",
    help="cell-type, region, species or archive.  [default: the first with several values]",
)
@click.option("--per-class", type=click.IntRange(1), help="Draw this many cells of each class.")
@options.seed
@click.option("--dry-run", is_flag=True, help="Only show the count for each class.")
@click.option("--base-url", metavar="URL", help="Another server.  [default: NeuroMorpho.Org]")
@click.option("--ca-bundle", type=options.EXISTING, help="Certificates to verify the server with.")
def command(**settings: Any) -> None:
    """Download labelled cells from NeuroMorpho.Org.

    MANIFEST is celegans, zebrafish or neumorph, a TOML file, or the fetch.lock.json of an
    earlier fetch. Without one, the options make a query. Run it again to resume.

    \b
    Example:
      neuromorph-snn fetch celegans -o celegans/
      neuromorph-snn fetch --species rat --cell-type pyramidal --cell-type basket --dry-run
    """
    from neuromorph_snn.datasets.neuromorpho import fetch

    result = fetch(**{name: value for name, value in settings.items() if value is not None})
    for label, count in result.counts.items():
        matches = f" of {result.matches[label]} matches" if result.matches else ""
        click.echo(f"{label}: {count}{matches}")
    total = sum(result.counts.values())
    if result.folder is None:
        click.echo(f"{total} cells would be fetched.")
    else:
        skipped = f" ({len(result.skipped)} others were skipped)" if result.skipped else ""
        click.echo(f"{total} cells are in {result.folder}{skipped}. Cite as CITATIONS.txt says.")
