"""Gathers the report's sections and fills in its template, which escapes all text."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

import trees
from runner.artifacts.report.out_of_fold import class_section, residual_section
from runner.artifacts.report.pruning import pruning_section
from runner.artifacts.report.stability import importance_section, top_splits
from runner.evaluation.metrics import metric_named


def write_report(
    path: str | Path,
    *,
    title: str,
    model: Any,
    metrics: Mapping[str, Any],
    baseline: Mapping[str, Any],
    y: Any,
    predicted: Any,
    proba: Any,
    classes: Any,
    weight: Any,
    fold_models: Sequence[Any],
    reading: Sequence[str],
    settings: Mapping[str, Any],
    notes: Sequence[str],
    working: str = "",
) -> None:
    """`y`, `predicted`, `proba` and `weight` are out of fold and aligned; they are empty without folds."""
    tree = model.tree_
    held_out = None
    if len(y):
        weights = np.ones(len(y)) if weight is None else np.asarray(weight, float)
        if tree.classes is None:
            held_out = residual_section(y, predicted, weights)
        else:
            held_out = class_section(y, predicted, proba, classes, weights)
    body = _template().render(
        tree=tree,
        viewer=Markup(trees.tree_viewer(tree)),
        scores=_headings(metrics),
        metrics=metrics,
        baseline=baseline,
        pruning=None if model.path_ is None else pruning_section(tree, model.path_, model.alpha_),
        held_out=held_out,
        n_predictions=len(y),
        weighted=weight is not None,
        importance=importance_section(model, fold_models),
        splits=top_splits(tree, [other.tree_ for other in fold_models]) if fold_models else [],
        n_folds=len(fold_models),
        reading=reading,
        settings=settings,
        notes=notes,
        working=working,
        alpha_given=getattr(model.pruner(), "alpha", None) is not None,
    )
    Path(path).write_text(trees.web_page(title, body), encoding="utf-8", errors="replace")


def _headings(metrics: Mapping[str, Any]) -> dict[str, str]:
    held_out = {name: metric_named(name).heading for name in metrics if f"{name}_std" in metrics}
    trained = [name.removeprefix("train_") for name in metrics if name.startswith("train_")]
    return held_out | {f"train_{name}": f"Training {metric_named(name).title}" for name in trained}


@cache
def _template() -> Template:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(figure=_figure, score=_score, amount=_amount)
    environment.tests["known"] = _known
    return environment.from_string(
        (files("runner.artifacts.report") / "report.html").read_text(encoding="utf-8")
    )


def _known(value: float | None) -> bool:
    return value is not None and math.isfinite(value)


def _figure(value: float) -> str:
    return trees.wording.rounded(value, 4) if _known(value) else "–"


def _score(value: float) -> str:
    """Three decimals, as suits a rate; an error in the target's units may need more or none."""
    return f"{value:.3f}" if _known(value) and (value == 0 or 0.001 <= abs(value) < 10) else _figure(value)


def _amount(rows: float) -> str:
    return f"{rows:,.0f}" if rows >= 100 else trees.wording.amount(rows)
