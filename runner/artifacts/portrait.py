"""All that a run says of its final tree alone. It needs no fold, so it is made while they are fitted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import trees
from runner.artifacts.description import TAUGHT
from runner.evaluation.drift import distributions
from runner.evaluation.problem import Data
from runner.evaluation.segments import LARGE_TREE, segments_of, worded_leaves

DOT_LEAVES = 5_000  # a larger graph is too wide to read
TOP_NODES = 15  # in the gain table of a large tree
WORKED_CELLS, WORKED_SPLITS = 20_000, 15  # nobody checks more by hand
UNWORKED = (
    f"The table has over {WORKED_CELLS:,} cells. For a node's working, use model.working(X, y, node).\n"
)
IN_PART = (
    "\nThe tree has over {:,} leaves, so this is a part of it. For all of it, run:\n"
    "python -m runner.export model=THIS_FOLDER format={} output=FILE\n"
)


@dataclass(frozen=True)
class Portrait:
    segments: pd.DataFrame
    gains: pd.DataFrame
    working: str
    texts: dict[str, str]  # by the name of its file
    picture: bytes | None


def portray(model: trees.TreeModel, data: Data, with_picture: bool) -> Portrait:
    """The model's `metadata_` gains what later rows will need."""
    dataset = data.dataset
    used = [model.tree_.schema.names[j] for j in model.tree_.used_columns]
    model.metadata_["reading"] = dataset.reading.to_json()
    model.metadata_["distributions"] = distributions(dataset.X, used, dataset.weight)
    segments = segments_of(model, (data.table, data.target, dataset.weight), dataset.test)
    if limit := worded_leaves(model):
        text = model.export("text", max_nodes=2 * limit) + IN_PART.format(LARGE_TREE, "text")
        rules = model.export("rules", max_leaves=limit) + IN_PART.format(LARGE_TREE, "rules")
        gains = pd.concat([model.gain_table(node) for node in range(TOP_NODES)], ignore_index=True)
    else:
        text, rules, gains = model.export("text"), model.export("rules"), model.gain_table()
    working = _working(model, data)
    texts = {
        "tree.txt": text,
        "rules.txt": rules,
        "tree.dot": model.export("dot", max_leaves=limit or DOT_LEAVES),
        "tree.svg": model.export("svg"),
        "start.yaml": model.export("start"),
        "working.txt": working or (UNWORKED if model.tree_.taught is None else f"{TAUGHT}\n"),
    }
    return Portrait(segments, gains, working, texts, model.export("png") if with_picture else None)


def _working(model: Any, data: Data) -> str:
    if data.table.values.size > WORKED_CELLS or model.tree_.taught is not None:
        return ""
    nodes = np.flatnonzero(~model.tree_.is_leaf)[:WORKED_SPLITS].tolist() or [0]
    parts = [model.working(data.table, data.dataset.y, node, data.dataset.weight) for node in nodes]
    if model.path_ is not None and model.tree_.formulas is None:
        parts.append("Cost-complexity pruning\n" + model.pruning_working())
    elif getattr(model.pruner(), "held_out", 0):
        parts.append(f"{model.pruner().title}\n{model.pruning_working()}")
    return f"\n{'-' * 80}\n\n".join(parts)
