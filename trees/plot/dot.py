"""The tree in Graphviz's DOT language, for people who lay out or restyle it themselves."""

from trees.inspection import strings, wording
from trees.inspection.strings import Strings
from trees.plot import fonts
from trees.plot.folding import unfold
from trees.plot.palette import MUTED
from trees.plot.scene import Scene
from trees.tree.tree import Tree

LINE = 40  # characters
# Graphviz reads backslash sequences and HTML entities even inside quotes.
ESCAPES = {"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"}


def to_dot(tree: Tree, max_leaves: int | None = None, node: int = 0) -> str:
    """The whole tree from `node` down, unless `max_leaves` folds it. Names are never shortened."""
    scene = Scene(tree, unfold(tree, node, len(tree) + 1 if max_leaves is None else max_leaves), short=False)
    font = f'fontname="{fonts.FAMILY},Helvetica,sans-serif"'
    target = strings.to_text(_escaped(strings.of([wording.plain(tree.target)])))
    head = (
        "digraph tree {\n"
        f'  graph [ordering=out, labelloc=t, label="{target}", {font}];\n'
        f'  node [shape=box, style="rounded,filled", color="{MUTED}", fontsize=12, {font}];\n'
        f'  edge [color="{MUTED}", arrowsize=0.6, fontsize=11, {font}];\n'
    )
    numbers = strings.of(scene.boxes)
    words = strings.join(
        scene.titles, strings.after("\n", scene.captions), strings.after("\n", scene.folds())
    )
    styles = strings.of(['"];\n', '", style="rounded,filled,dashed"];\n', '", penwidth=2];\n'])
    style = styles.take(scene.is_folded + 2 * scene.is_given)
    boxes = strings.join("  ", numbers, ' [label="', _escaped(words), '", fillcolor="', scene.fills, style)

    branches = wording.Branches(tree, scene.nodes[1:])
    answers = branches.answers(lambda test, branch: _listed(wording.answer(test, branch)))
    labels = _escaped(scene.with_rest(strings.join(answers, branches.missing_words()), ""))
    edges = strings.join(
        "  ", strings.of(scene.parents[1:]), " -> ", numbers[1:], ' [label="', labels, '"];\n'
    )
    return "".join([head, strings.to_text(boxes), strings.to_text(edges), "}\n"])


def _listed(words: str) -> str:
    """A long list of levels on several lines, broken only between levels."""
    lines = [""]
    for item in words.split(", "):
        if lines[-1] and len(lines[-1]) + len(item) > LINE:
            lines[-1] = lines[-1].rstrip()
            lines.append("")
        lines[-1] += item + ", "
    return "\n".join(lines).removesuffix(", ")


def _escaped(words: Strings) -> Strings:
    text = strings.to_text(words)
    return strings.substitute(words, {old: new for old, new in ESCAPES.items() if old in text})
