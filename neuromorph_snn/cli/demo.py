"""The command ``demo``."""

from pathlib import Path

import click

from neuromorph_snn.cli import options

_MODELS = ("spcnnet", "forest", "lr", "knn")
_QUICK = {"epochs": 15}


@click.command("demo", short_help="Train, predict and compare on the bundled C. elegans cells.")
@options.output("Folder for the results.  [default: demo-output]", default="demo-output")
def command(output: Path) -> None:
    """Train a spiking network on the bundled C. elegans cells, label others, and write a report.

    \b
    Example:
      neuromorph-snn demo -o demo-output
    """
    from matplotlib.figure import Figure

    import neuromorph_snn as nms
    from neuromorph_snn.classifiers.splitting import make_folds
    from neuromorph_snn.output import atomic_path, check_writable, write_csv
    from neuromorph_snn.reporting import plot_neurons

    check_writable(output / "report.html")
    click.echo("Reading the bundled C. elegans cells. A first run also compiles, for a minute.")
    model = nms.make_classifier("spcnnet", verbose=False, **_QUICK)
    cells = nms.load_example(keep=model.describer())
    held_out = make_folds(cells.labels, cells.groups) == 0
    training, new = cells.subset(~held_out), cells.subset(held_out)

    click.echo(f"Training a spiking network, briefly, on {len(training)} cells.")
    nms.save_model(model.fit(training), output / "celegans.nmsnn")
    result = nms.load_model(output / "celegans.nmsnn").assess(new.neurons)
    right = (result.predicted == new.labels).sum()
    click.echo(f"It gets {right} of {len(new)} cells right, from groups that it has not seen.")
    header = ["file", "label", "predicted", "confidence", "novel"]
    table = result.assign(file=new.names, label=new.labels)[header]
    write_csv(output / "held-out.csv", header, table.itertuples(index=False))

    shown = (
        table.groupby(new.groups)
        .head(1)
        .groupby("label")
        .head(6)
        .sort_values("label", kind="stable")
    )
    titles = [f"{Path(x.file).stem}: {x.label}\ncalled {x.predicted}" for x in shown.itertuples()]
    plot_neurons([new.neurons[row] for row in shown.index], titles, ax=(figure := Figure()))
    with atomic_path(output / "held-out.png") as partial:
        figure.savefig(partial, format="png", dpi=130)

    click.echo("Comparing it with three baselines.\n")
    params = _QUICK | {"n_estimators": 50}
    comparison = nms.compare(cells, _MODELS, params=params, n_folds=3)
    report = nms.write_report(comparison, output)
    click.echo(f"{comparison}\n\nThe model, its labels and a picture are in {output}.")
    click.echo(f"Open {report}")
