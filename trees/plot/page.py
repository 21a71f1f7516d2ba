"""The interactive tree: its words are written here, and drawn, folded and inspected in the browser."""

import json
from typing import Any

import numpy as np

from trees.inspection import strings, wording
from trees.kernels.criteria import CRITERIA
from trees.plot import details, fonts
from trees.plot.cards import faces
from trees.plot.document import asset, web_page
from trees.plot.folding import unfold
from trees.plot.scene import Scene
from trees.tree.tree import Tree

MAX_LEAVES = 5_000
SCRIPTS = ("boxes.js", "panel.js", "view.js", "viewer.js")  # they share one scope


def to_html(tree: Tree, max_leaves: int = MAX_LEAVES, node: int = 0) -> str:
    """An offline page with the tree from `node` down. Past `max_leaves`, subtrees are left out."""
    return web_page(f"Decision tree for {wording.plain(tree.target)}", tree_viewer(tree, max_leaves, node))


def tree_viewer(tree: Tree, max_leaves: int = MAX_LEAVES, node: int = 0) -> str:
    """The same tree as a piece of HTML for `web_page`."""
    scene = Scene(tree, unfold(tree, node, max_leaves))
    face, (conditions, rule_above) = faces(scene, "left out"), details.rules(scene)
    boxes = {
        "id": scene.boxes,
        "above": scene.parents,
        "leaves": scene.totals(tree.n_leaves),
        "thickness": scene.thickness.round(1),
        "given": scene.is_given * 1,
        **face._asdict(),
        **conditions,
        **details.summaries(scene),
    }
    tables = {"boxes": boxes, "gains": details.gain_tables(scene), "routes": details.routes(scene)}
    heads: list[str] = []
    if scene.is_counted:
        bars, facts = scene.key.bars(scene.nodes), scene.key.facts(scene.nodes)
        start, length = ((1000 * part).round().astype(int) for part in (bars.start, bars.length))
        tables["bars"] = {"owner": bars.owner, "start": start, "length": length, "colour": bars.colour}
        cells = {f"cell{i}": cell for i, cell in enumerate(facts.cells)}
        tables["facts"], heads = {"owner": facts.owner, "colour": facts.colour, **cells}, facts.heads
        if bars.dots is not None:
            boxes["dot"] = (1000 * bars.dots).round().astype(int)
    characters = set("".join(strings.to_text(words) for words in face[:4]))
    data = {
        "target": wording.clip(wording.plain(tree.target)),
        "criterion": CRITERIA[tree.criterion]._asdict(),
        "size": len(tree),
        "taught": tree.taught is not None,
        "legend": scene.legend(),
        "note": scene.note(),
        "ruleAbove": rule_above,
        "factHeads": heads,
        "advances": {character: fonts.advance(character) / fonts.EM for character in sorted(characters)},
        "tables": {
            name: {key: _packed(column) for key, column in table.items()} for name, table in tables.items()
        },
    }
    script = "".join(map(asset, SCRIPTS))
    return (
        f'<style>\n{asset("viewer.css")}</style>\n<div class="viewer">\n{asset("viewer.html")}'
        f'<script type="application/json">{_as_script_data(data)}</script>\n'
        f'<script>\n(() => {{\n"use strict";\n{script}}})();\n</script>\n</div>'
    )


def _packed(column: Any) -> Any:
    """Numbers as a list. Words, most of which repeat, as the different ones and which each row has."""
    if isinstance(column, np.ndarray):
        return column.tolist()
    words, index = strings.distinct(column)
    return words if len(words) == len(index) else {"words": words, "index": index.tolist()}


def _as_script_data(data: Any) -> str:
    """JSON in which no text can end the script element or open a comment."""
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")
