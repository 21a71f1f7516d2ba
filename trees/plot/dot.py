"""The tree in Graphviz's DOT language, for people who lay out or restyle it themselves."""

from trees.inspection import wording
from trees.plot import fonts
from trees.plot.cards import Scene
from trees.plot.folding import unfold
from trees.plot.lettering import printable
from trees.plot.palette import MUTED
from trees.tree.tree import Tree

LINE = 40  # characters


def to_dot(tree: Tree, max_leaves: int | None = None, node: int = 0) -> str:
    """The whole tree from `node` down, unless `max_leaves` folds it. Names are never shortened."""
    scene = Scene(tree, unfold(tree, node, len(tree) + 1 if max_leaves is None else max_leaves))
    font = f'fontname="{fonts.FAMILY},Helvetica,sans-serif"'
    lines = [
        "digraph tree {",
        f"  graph [ordering=out, labelloc=t, label={_quoted(wording.plain(tree.target))}, {font}];",
        f'  node [shape=box, style="rounded,filled", color="{MUTED}", fontsize=12, {font}];',
        f'  edge [color="{MUTED}", arrowsize=0.6, fontsize=11, {font}];',
    ]
    for box, children in scene.shown.items():
        fold = scene.fold(box)
        label = _quoted(scene.title(box), scene.caption(box), fold)
        style = ', style="rounded,filled,dashed"' if fold else ""
        lines.append(f'  {box} [label={label}, fillcolor="{scene.fill(box)}"{style}];')
        for child in children:
            words = wording.branch_label(*scene.branch(child)) if child >= 0 else ""
            lines.append(f"  {box} -> {child} [label={_quoted(*_listed(words))}];")
    return "\n".join([*lines, "}\n"])


def _listed(words: str) -> list[str]:
    """A long list of levels on several lines, broken only between levels."""
    if len(words) <= LINE:
        return [words]
    lines = [""]
    for item in words.split(", "):
        if lines[-1] and len(lines[-1]) + len(item) > LINE:
            lines.append("")
        lines[-1] += item + ", "
    return [line.rstrip() for line in [*lines[:-1], lines[-1].removesuffix(", ")]]


def _quoted(*lines: str) -> str:
    """Graphviz reads backslash sequences and HTML entities even inside quotes."""
    text = "\n".join([printable(line) for line in lines if line])
    text = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;").replace("\n", "\\n")
    return f'"{text}"'
