"""The algorithms as presets of the one grower, and the checks on their parameters.

Nothing heavy is imported here, so a command line can refuse a bad value at once.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from trees.errors import InputError, Meaningless, check_choice, check_number
from trees.pruning import PRUNERS, CostComplexity, Pruner

CLASS_CRITERIA = ("gini", "entropy", "gain_ratio")
NUMBER_CRITERIA = ("squared_error", "absolute_error", "poisson")
PRE_PRUNING = {"max_depth": 5, "min_samples_leaf": 5}  # what prune="pre" gives to limits left unset


@dataclass(frozen=True)
class Preset:
    name: str
    criterion: str  # for classification
    prune: str
    multiway: bool
    missing: Literal["own_branch", "fractional", "surrogate"]
    quinlan: bool = False  # the extra rules of C4.5 release 8
    min_samples_leaf: int = 1


PRESETS = {
    "id3": Preset("ID3", "entropy", "none", True, "own_branch"),
    "c45": Preset("C4.5", "gain_ratio", "ebp", True, "fractional", quinlan=True, min_samples_leaf=2),
    "c45_textbook": Preset("C4.5", "gain_ratio", "none", True, "fractional"),
    "cart": Preset("CART", "gini", "ccp", False, "surrogate"),
    "lookahead": Preset("Lookahead", "gini", "ccp", False, "surrogate"),
}


@dataclass(frozen=True)
class Settings:
    """An estimator's parameters with every "auto" resolved."""

    preset: Preset
    criterion: str
    pruner: Pruner | None
    max_depth: int | None
    min_samples_split: float
    min_samples_leaf: float
    min_gain: float
    max_leaf_nodes: int | None
    surrogates: str
    many_levels: int | None
    shrinkage: float | str | None
    effort: int  # 0 for greedy growth


def check_settings(algorithm: str, task: str | None, **params: Any) -> Settings:
    """Check and resolve an estimator's keyword parameters. `task` is None while it is not yet known."""
    get = params.get
    check_choice("The algorithm", algorithm, PRESETS)
    check_choice("variant", get("variant", "release8"), ("release8", "textbook"))
    preset = PRESETS["c45_textbook" if get("variant") == "textbook" else algorithm]
    _check_ranges(params)
    criterion, prune = get("criterion", "auto"), get("prune", "auto")
    check_choice("criterion", criterion, ("auto", *CLASS_CRITERIA, *NUMBER_CRITERIA))
    regression = task == "regression" or (task is None and criterion in NUMBER_CRITERIA)
    if regression and preset.multiway:
        cause = "the target is numeric" if task else f"{criterion} is for a numeric target"
        raise Meaningless(
            f"{preset.name} predicts classes, but {cause}. For regression choose cart or lookahead."
        )
    fitting = NUMBER_CRITERIA if regression else CLASS_CRITERIA
    if criterion == "auto":
        criterion = fitting[0] if regression else preset.criterion
    if criterion not in fitting:
        raise Meaningless(
            f"The {criterion} criterion has no meaning for {task}. Choose from: auto, {', '.join(fitting)}."
        )
    for name in ("class_weight", "cost_matrix"):
        if regression and get(name) is not None:
            raise Meaningless(f"{name} has no meaning for regression, which has no classes.")

    limits = {"max_depth": None, "min_samples_leaf": preset.min_samples_leaf}
    if algorithm == "lookahead" and prune == "auto":
        sized = get("max_depth") is not None or get("max_leaf_nodes") is not None
        prune = None if sized else CostComplexity(rule="min" if regression else "1se")
    if not isinstance(prune, Pruner):
        prune = preset.prune if prune == "auto" else "none" if prune is None else prune
        check_choice("prune", prune, ("auto", "none", "pre", *PRUNERS))
        limits |= PRE_PRUNING if prune == "pre" else {}
        prune = PRUNERS[prune]() if prune in PRUNERS else None
    if prune is not None:
        prune.check(regression, get("cost_matrix") is not None)
    if algorithm == "lookahead" and task == "classification" and getattr(prune, "cost", None) == "impurity":
        raise Meaningless(
            "Lookahead searches for the fewest errors, so it has no meaning with cost=impurity."
        )
    chosen: dict[str, Any] = {
        name: value if get(name) is None else get(name) for name, value in limits.items()
    }
    return Settings(
        preset=preset,
        criterion=criterion,
        pruner=prune,
        min_samples_split=get("min_samples_split", 2),
        min_gain=get("min_gain", 0.0),
        max_leaf_nodes=get("max_leaf_nodes"),
        surrogates=get("surrogates", "auto"),
        many_levels=get("many_levels", 50),
        shrinkage=get("shrinkage"),
        effort=get("effort", 2) if algorithm == "lookahead" else 0,
        **chosen,
    )


def _check_ranges(params: Mapping[str, Any]) -> None:
    get = params.get
    for name, low in (("max_depth", 0), ("max_leaf_nodes", 1), ("many_levels", 2)):
        if get(name) is not None:
            check_number(name, get(name), low, whole=True)
    for name, low, value in (
        ("min_samples_split", 2, get("min_samples_split", 2)),
        ("min_samples_leaf", 1, get("min_samples_leaf")),
    ):
        is_share = isinstance(value, float) and 0 < value < 1
        if not is_share and (value is not None or low == 2):
            check_number(f"{name}, unless a share of the rows,", value, low, whole=True)
    check_number("min_gain", get("min_gain", 0.0), 0)
    check_number("effort", get("effort", 2), 1, 5, whole=True)
    check_choice("surrogates", get("surrogates", "auto"), ("auto", "always", "none"))
    if get("shrinkage") not in (None, "cv"):
        check_number('shrinkage, unless "cv",', get("shrinkage"), 0)
    if get("n_jobs") is not None:
        check_number("n_jobs", get("n_jobs"), -1024, 1024, whole=True)
        if get("n_jobs") == 0:
            raise InputError("n_jobs cannot be 0. Give a number of threads, or -1 for every core.")
    if get("random_state") is not None and not hasattr(get("random_state"), "permutation"):
        check_number("random_state", get("random_state"), 0, whole=True)
    if not isinstance(get("class_weight"), Mapping | None):
        check_choice(
            "class_weight, unless a mapping from class to weight,", get("class_weight"), ("balanced",)
        )
