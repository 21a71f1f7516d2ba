"""The interactive tree: boxes drawn here, then laid out, folded and inspected in the browser."""

import json
from typing import Any

from trees.inspection import wording
from trees.plot.cards import Scene
from trees.plot.details import details
from trees.plot.document import asset, web_page
from trees.plot.folding import unfold
from trees.plot.lettering import Line, clip
from trees.tree.tree import Tree

MAX_LEAVES = 500


def to_html(tree: Tree, max_leaves: int = MAX_LEAVES, node: int = 0) -> str:
    """An offline page with the tree from `node` down. Past `max_leaves`, subtrees are left out."""
    return web_page(f"Decision tree for {wording.plain(tree.target)}", tree_viewer(tree, max_leaves, node))


def tree_viewer(tree: Tree, max_leaves: int = MAX_LEAVES, node: int = 0) -> str:
    """The same tree as a piece of HTML for `web_page`."""
    scene = Scene(tree, unfold(tree, node, max_leaves))
    nodes = []
    for (box, children), facts in zip(scene.shown.items(), details(scene), strict=True):
        card = scene.card(box)
        nodes.append(
            {
                "id": box,
                "children": children,
                "leaves": int(scene.total(tree.n_leaves, box)),
                "svg": card.svg(Line.as_text),
                "size": [
                    round(x, 1) for x in (card.width, card.rise, card.height, card.drop, card.thickness)
                ],
                "colour": card.colour,
                **facts,
            }
        )
    data = {
        "target": clip(wording.plain(tree.target)),
        "criterion": tree.criterion,
        "legend": [(colour, clip(text, 40)) for colour, text in scene.key.legend()],
        "note": scene.note(),
        "nodes": nodes,
    }
    return (
        f'<style>\n{asset("viewer.css")}</style>\n<div class="viewer">\n{asset("viewer.html")}'
        f'<script type="application/json">{_as_script_data(data)}</script>\n'
        f"<script>\n{asset('viewer.js')}</script>\n</div>"
    )


def _as_script_data(data: Any) -> str:
    """JSON without a `<`, so that no text in it can end its script element."""
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")
