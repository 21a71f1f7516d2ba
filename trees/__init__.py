"""Single decision trees: ID3, C4.5, CART and lookahead, on one compiled grower.

Names load on first use, so importing the package costs nothing.
"""

from typing import Any

_HOMES = {
    "compiling": ["compile_kernels", "is_compiled"],
    "draw.document": ["web_page"],
    "draw.fonts": ["plot_style"],
    "draw.page": ["tree_viewer"],
    "draw.palette": ["PALETTE"],
    "errors": [
        "InputError",
        "check_limit",
        "Meaningless",
        "MAX_CELLS",
        "MAX_CLASSES",
        "MAX_COLUMNS",
        "MAX_LEVELS",
        "MAX_ROWS",
    ],
    "estimators": [
        "C45Classifier",
        "CARTClassifier",
        "CARTRegressor",
        "ID3Classifier",
        "LookaheadClassifier",
        "LookaheadRegressor",
    ],
    "export.nested": ["from_dict"],
    "export": ["wording"],
    "model": ["TreeModel"],
    "pruning": [
        "PRUNERS",
        "CostComplexity",
        "ErrorBased",
        "MinimumError",
        "Pessimistic",
        "Pruner",
        "ReducedError",
    ],
    "settings": ["check_settings"],
    "storage": ["load"],
    "table": ["Table"],
    "threads": ["parallel_map", "thread_count"],
    "tree": ["Tree"],
}
_HOME = {name: module for module, names in _HOMES.items() for name in names}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'trees' has no attribute {name!r}")
    globals()[name] = getattr(__import__(f"trees.{_HOME[name]}", fromlist=[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
