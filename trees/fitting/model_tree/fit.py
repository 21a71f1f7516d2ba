"""Grow a model tree, and choose on inner folds its size and whether its leaves are formulas or means."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from trees.data.sample import Sample
from trees.fitting.folds import Fold, inner_folds
from trees.fitting.model_tree.candidates import find_candidates
from trees.fitting.model_tree.formulas import NodeModels
from trees.fitting.result import Fit
from trees.fitting.settings import Settings
from trees.growth.grow import grow
from trees.kernels.records import Array
from trees.pruning import CostComplexity
from trees.pruning.weakest_link import Path, weakest_links
from trees.threads import parallel_map
from trees.tree.tree import in_order

FOLDS = 5
LEAF_PRICE = 0.025  # e times the leaves must lower the squared error by this share
FORMULA_PRICE = 0.03  # and formulas must lower it by this share, or means are kept
FINENESS = (16, 128)  # nodes with less than 1/16 of the rows are split only if the best size asks for more
FINEST = 1024  # however many leaves are allowed, since each node holds a matrix
LEAF_SHARE = 0.15  # of the rows of the smallest node that is split, that a leaf must hold
FEW_ROWS = 200  # so few are grown finely at once
WORTH_A_THREAD = 100_000  # cells


class _Grown(NamedTuple):
    models: NodeModels
    paths: tuple[Path, Path]  # pruned for its formulas, and for its means


def fit_model_tree(sample: Sample, settings: Settings, max_terms: int | None) -> Fit:
    candidates, pruner = find_candidates(sample), settings.pruner
    most = len(candidates) if max_terms is None else min(max_terms, len(candidates))
    notes: list[str] = []
    folds = []
    if isinstance(pruner, CostComplexity) and pruner.alpha is None:
        if sample.validation is None:
            folds = inner_folds(sample, pruner.folds or FOLDS, settings.seed, notes)
        else:
            folds = [(sample, sample.validation)]
    if not folds:
        grown = _grow(sample, _limited(settings, sample, FINENESS[-1]), candidates, most)
        alpha = pruner.alpha if isinstance(pruner, CostComplexity) else None
        steps = 0 if alpha is None else int(grown.paths[0].steps_at(alpha))
        return replace(_finish(grown, False, steps), alpha=alpha, notes=notes)

    for fineness in FINENESS[len(sample) < FEW_ROWS :]:
        fitted = _cross_validate(sample, _limited(settings, sample, fineness), folds, candidates, most)
        if fitted.tree.n_leaves[0] < fineness / 2:
            break
    return replace(fitted, notes=notes + fitted.notes)


def _limited(settings: Settings, sample: Sample, fineness: int) -> Settings:
    """Limits that leave each node enough rows for a formula, and the tree few enough nodes to hold them."""
    size = sample.size
    split, leaf = (n * size if n < 1 else n for n in (settings.min_samples_split, settings.min_samples_leaf))
    least = size / np.clip(settings.max_leaf_nodes or 0, fineness, FINEST)
    return replace(
        settings,
        min_samples_split=np.ceil(max(split, least)),
        min_samples_leaf=max(np.ceil(leaf), LEAF_SHARE * least),
        owns_table=False,
    )


def _grow(sample: Sample, settings: Settings, candidates: Array, max_terms: int) -> _Grown:
    tree = grow(sample, settings)
    models = NodeModels(tree, sample, candidates, max_terms)
    return _Grown(models, (weakest_links(tree, models.risk()), weakest_links(tree)))


def _cross_validate(
    sample: Sample, settings: Settings, folds: list[Fold], candidates: Array, max_terms: int
) -> Fit:
    grown, each = _grow(sample, settings, candidates, max_terms), settings.for_trials()
    alphas = [path.typical_alphas() for path in grown.paths]

    def judge(fold: Fold) -> Array:
        """The held-out error at each step of the path for formulas, then of that for means."""
        models, paths = _grow(fold[0], each, candidates, max_terms)
        found = []
        for path, errors, typical in zip(paths, models.errors(fold[1]), alphas, strict=True):
            found.append(path.leaf_totals(errors)[path.steps_at(typical)])
        return np.concatenate(found)

    threads = settings.threads if sample.n_cells > WORTH_A_THREAD else 1
    error = np.sum(parallel_map(judge, folds, threads), axis=0) / sum(held.size for _, held in folds)
    leaves = np.concatenate([np.append(grown.models.tree.n_leaves[0], path.n_leaves) for path in grown.paths])
    score = (error + 1e-12 * error.max()) * leaves**LEAF_PRICE  # rounding errors earn no leaf
    first_mean = len(alphas[0])
    score[:first_mean] *= 1 + FORMULA_PRICE
    best = int(np.flatnonzero(score == score.min())[-1])
    if best < first_mean:
        return _finish(grown, False, best, error[:first_mean])
    fitted = _finish(grown, True, best - first_mean, error[first_mean:])
    fitted.notes = ["Formulas did no better than means on the inner folds, so the leaves hold means."]
    return fitted


def _finish(grown: _Grown, constant: bool, steps: int, cv_error: Array | None = None) -> Fit:
    path = grown.paths[constant]
    nodes = path.tree.nodes.copy()
    nodes["n_children"][path.node[:steps]] = 0
    tree = replace(path.subtree(steps), formulas=grown.models.formulas(in_order(nodes)[1], constant))
    table = path.table(steps) | ({} if cv_error is None else {"cv_error": cv_error})
    return Fit(tree, path.tree, table)
