"""The HTML pages, and the tables and figures that are saved beside the report."""

import base64
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from neuromorph_snn.evaluation import insights
from neuromorph_snn.evaluation.comparison import SIGNIFICANCE, Comparison
from neuromorph_snn.evaluation.scores import score_classes
from neuromorph_snn.output import atomic_path, write_csv
from neuromorph_snn.reporting import drawing, score_plots
from neuromorph_snn.reporting.canvas import render_svg
from neuromorph_snn.reporting.gallery import choose_exhibits, plot_gallery
from neuromorph_snn.representations.morphometrics import describe_feature

_SIMILAR_CELLS_SHOWN = 2000
_UNEVEN_TRACING = 0.5  # the gap between two classes' shares that earns a caution
_OWN_FIGURE = re.compile(
    r"(scores|class-scores|losses|learning-curve|map|typical|misclassified|doubtful"
    r"|(confusion|decisive)-\d+-\w*)\.svg"
)


def _write_text(path: Path, text: str) -> None:
    with atomic_path(path) as partial_file:
        partial_file.write_text(text, encoding="utf-8", errors="backslashreplace")


def _render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader(__package__ or ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    filters: dict[str, Callable] = {
        "in_words": describe_feature,
        "percent": lambda share, digits=1: f"{100 * share:.{digits}f}",
        "number": lambda value: f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}",
        "data_url": lambda svg: (
            f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
        ),
    }
    environment.filters |= filters
    environment.globals |= {"SIDE": drawing.SIDE, "COLOURS": drawing.COMPARTMENT_COLOURS}
    return environment.get_template(template).render(values)


def _spell_command(comparison: Comparison) -> str | None:
    """The command that repeats a comparison of a path, without naming its owner's folders."""
    options = dict(comparison.options)
    if (
        "path" not in options
        or not options.pop("named")
        or hasattr(options.get("labels"), "to_csv")
    ):
        return None
    words = ["neuromorph-snn", "compare", Path(options.pop("path")).resolve().name]
    words += ["--models", ",".join(comparison.settings), "--seed", str(options.pop("seed"))]
    for name, value in options.pop("params").items():
        words += ["--param", f"{name}={value}"]
    options["folds"] = options.pop("n_folds")
    if options.get("labels") is not None:
        options["labels"] = Path(options["labels"]).name
    defaults: dict = {"parts": "all", "device": "auto", "folds": 5, "scale": 1, "skip_bad": False}
    for name, value in options.items():
        if value is not None and not np.array_equal(value, defaults.get(name, [])):
            words.append(f"--{name.replace('_', '-')}")
            words += [] if value is True else [",".join(map(str, np.atleast_1d(value)))]
    return shlex.join([*words, "-o", "results"])


def _list_figures(comparison: Comparison, stems: dict[str, str], galleries: dict) -> dict:
    plots: dict[str, Callable] = {
        "scores": score_plots.plot_scores,
        "class-scores": score_plots.plot_class_scores,
        "map": score_plots.plot_map,
    }
    if comparison.probe:
        plots["learning-curve"] = score_plots.plot_learning_curve
    if any(results[0].history for results in comparison.results.values()):
        plots["losses"] = score_plots.plot_losses
    for model, stem in stems.items():
        plots[f"confusion-{stem}"] = partial(score_plots.plot_confusion, model=model)
    for (kind, model), exhibits in galleries.items():
        if exhibits:
            name = f"{kind}-{stems[model]}" if model else kind
            plots[name] = partial(plot_gallery, kind=kind, model=model)
    return plots


def write_report(comparison: Comparison, folder: str | Path) -> Path:
    """Write ``report.html``, ``scores.csv``, ``predictions.csv`` and ``figures/*.svg``.

    The page is one file that needs no network and runs no script.

    Returns
    -------
    pathlib.Path
        The page.
    """
    folder, models = Path(folder), comparison.scores.index
    stems = {
        name: f"{number}-{re.sub(r'[^0-9A-Za-z]+', '_', name)[:40]}"
        for number, name in enumerate(comparison.settings, 1)
        if name in models
    }
    wanted = [(kind, None) for kind in ("typical", "misclassified", "doubtful")]
    wanted += [("decisive", model) for model in models]
    galleries = {key: choose_exhibits(comparison, *key) for key in wanted}
    plots = _list_figures(comparison, stems, galleries)
    figures = {name: render_svg(partial(plot, comparison)) for name, plot in plots.items()}
    tracing = insights.tabulate_tracing(comparison)
    view = drawing.choose_view(comparison.cells.neurons)
    page = _render(
        "report.html",
        comparison=comparison,
        figures=figures,
        stems=stems,
        galleries=galleries,
        draw=lambda shown: drawing.draw_cell(shown.cell, view, shown.explanation),
        view=["xyz"[axis] for axis in view],
        classes=score_classes(comparison.cells.labels, comparison.predicted()).join(tracing),
        uneven=[part for part in ("axon", "radii") if np.ptp(tracing[part]) >= _UNEVEN_TRACING],
        separating=insights.find_separating_features(comparison),
        doubtful=insights.find_doubtful_labels(comparison),
        n_folds=len(np.unique(comparison.folds)),
        n_groups=comparison.blocks.max() + 1,
        significance=SIGNIFICANCE,
        command=_spell_command(comparison),
    )
    failed = pd.DataFrame({"error": comparison.failures}, dtype=object).rename_axis("model")
    scores = pd.concat([comparison.scores, failed]).reset_index()
    for name, table in (("scores", scores), ("predictions", comparison.predictions)):
        write_csv(folder / f"{name}.csv", list(table.columns), table.itertuples(index=False))
    for name, svg in figures.items():
        _write_text(folder / "figures" / f"{name}.svg", svg)
    _write_text(folder / "report.html", page)
    for path in (folder / "figures").iterdir():
        if _OWN_FIGURE.fullmatch(path.name) and path.stem not in figures:
            path.unlink()
    return folder / "report.html"


def write_similar_page(
    path: str | Path,
    new: Sequence[Any],
    assessment: pd.DataFrame,
    training: Mapping[str, Any],
    labels: Mapping[str, str] | None = None,
) -> Path:
    """Write a page that draws each new cell beside its most similar training cells.

    Of more than 2,000 cells, it draws the novel and the least confident ones, and says so.

    Parameters
    ----------
    new
        The description of each new cell.
    assessment
        The result of the model's ``assess(new)``.
    training
        Descriptions by the names in ``assessment.similar``. One that is missing is only named.
    labels
        The class of each training cell, by name.
    """
    table = assessment.reset_index(drop=True)
    doubts = table.sort_values(["novel", "confidence"], ascending=[False, True], kind="stable")
    table = doubts.head(_SIMILAR_CELLS_SHOWN).sort_index()
    names = dict.fromkeys(name for row in table.similar for name in row if name in training)
    view = drawing.choose_view([training[name] for name in names] or new)
    page = _render(
        "similar.html",
        rows=[
            (new[row], result) for row, result in zip(table.index, table.itertuples(), strict=True)
        ],
        total=len(new),
        n_novel=int(assessment.novel.sum()),
        training={name: drawing.draw_cell(training[name], view) for name in names},
        numbers={name: number for number, name in enumerate(names)},
        labels=labels or {},
        draw=partial(drawing.draw_cell, view=view),
        view=["xyz"[axis] for axis in view],
    )
    _write_text(Path(path), page)
    return Path(path)
