"""Gathers the report's sections and fills in its template, which escapes all text."""

from functools import cache
from importlib.resources import files
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

import trees
from runner.artifacts import figures
from runner.artifacts.description import describe_model
from runner.artifacts.listings import drift_listing, scores_note, segment_listing
from runner.artifacts.report.held_out import class_section, residual_section
from runner.artifacts.report.partition import partition_section
from runner.artifacts.report.pruning import pruning_section
from runner.artifacts.report.ranking import ranking_figures
from runner.artifacts.report.stability import importance_section, top_splits
from runner.artifacts.results import Results
from runner.evaluation.segments import worded_leaves

VIEWED_LEAVES = 5_000
LISTED_SEGMENTS = 50
LISTED_COLUMNS = 30
NAME_LENGTH = 40  # characters of a class's name


def write_report(path: Path, results: Results) -> None:
    labels = [] if results.classes is None else results.classes
    names = trees.wording.shorten([trees.wording.plain(label) for label in labels], NAME_LENGTH)
    if results.model is None or results.classes is None:
        colours = list(islice(cycle(trees.PALETTE), len(names)))
    else:
        own = dict(
            zip(results.model.classes_.tolist(), trees.class_colours(results.model.tree_), strict=True)
        )
        colours = [own[label] for label in labels]
    is_scored = results.classes is not None and results.scored
    body = _template().render(
        results=results,
        description=describe_model(results),
        scores_note=scores_note(results),
        segments=segment_listing(results, LISTED_SEGMENTS),
        drift=drift_listing(results, LISTED_COLUMNS),
        ranking=ranking_figures(results, names, colours) if is_scored else [],
        held_out=[
            (part, class_section(part.outcomes, names) if names else residual_section(part.outcomes))
            for part in results.scored
        ],
        names=names,
        **_tree_sections(results, names, colours),
    )
    with trees.replacing(path) as file:
        file.write(trees.web_page(results.title, body).encode(errors="replace"))


def _tree_sections(results: Results, names: list[str], colours: list[str]) -> dict[str, Any]:
    sections: dict[str, Any] = dict.fromkeys(["viewer", "partition", "pruning", "importance", "splits"])
    model, folds = results.model, results.fold_models
    if model is None:
        return sections
    sections["viewer"] = Markup(trees.tree_viewer(model.tree_, worded_leaves(model) or VIEWED_LEAVES))
    sections["importance"] = importance_section(model, folds)
    if results.training is not None:
        sections["partition"] = partition_section(model, *results.training, names, colours)
        sections["pruning"] = pruning_section(model, results.tuned)
    if folds:
        sections["splits"] = top_splits(model.tree_, [other.tree_ for other in folds])
    return sections


@cache
def _template() -> Template:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(figure=figures.figure, score=figures.score, amount=figures.amount)
    environment.filters["cut"] = trees.wording.clip
    environment.tests["known"] = figures.is_known
    return environment.from_string(
        (files("runner.artifacts.report") / "report.html").read_text(encoding="utf-8")
    )
