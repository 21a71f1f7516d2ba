"""The static picture of a tree, as SVG or PNG. Neither needs a font or program on the machine."""

import math
from html import escape

from trees.draw import fonts
from trees.draw.cards import CAPTION, LABEL, TITLE, Card, Scene
from trees.draw.folding import unfold
from trees.draw.key import rect
from trees.draw.layout import spread
from trees.draw.lettering import Line, printable, width, wrap
from trees.draw.palette import INK, MUTED, WHITE
from trees.errors import InputError, check_limit
from trees.export import wording
from trees.tree import Tree

MARGIN = 14
MIN_WIDTH = 440
BRANCH = 34  # the height of a branch's curve
MAX_PIXELS = 100_000_000
MAX_SIDE = 65_000  # most programs open no wider or taller image


def to_svg(tree: Tree, max_leaves: int | None = None, node: int = 0) -> str:
    """The tree from `node` down, folded to `max_leaves` boxes at the bottom."""
    return _draw(Scene(tree, unfold(tree, node, max_leaves)))[0]


def to_png(tree: Tree, max_leaves: int | None = None, node: int = 0, scale: float = 2) -> bytes:
    """The same picture, at `scale` pixels to each of the SVG's."""
    from resvg_py import svg_to_bytes

    if not (isinstance(scale, int | float) and 0.1 <= scale <= 100):
        raise InputError(f"scale must be a number from 0.1 to 100, not {scale!r}.")
    svg, wide, tall, outlined = _draw(Scene(tree, unfold(tree, node, max_leaves)), searchable=False)
    advice = "Lower max_leaves or scale, or export SVG."
    check_limit(round(scale * max(wide, tall)), MAX_SIDE, "pixels along one side", advice)
    check_limit(round(scale * wide * scale * tall), MAX_PIXELS, "pixels", advice)
    return svg_to_bytes(svg, zoom=scale, font_files=[fonts.FILE], skip_system_fonts=outlined)


def _draw(scene: Scene, searchable: bool = True) -> tuple[str, int, int, bool]:
    """The SVG, its width and height, and whether the bundled font spelt all of it."""
    cards = {node: scene.card(node) for node in scene.shown}
    x = spread(scene.shown, {node: card.width for node, card in cards.items()})
    tree_width = max(x[node] + card.width / 2 for node, card in cards.items())
    wide = max(tree_width, MIN_WIDTH)
    x = {node: centre + (wide - tree_width) / 2 for node, centre in x.items()}
    y = _rows(scene, cards)
    legend, lines = _legend(scene, wide, max(y[node] + card.drop for node, card in cards.items()) + 30)
    size = math.ceil(wide + 2 * MARGIN), math.ceil(lines[-1].y + 2 * MARGIN)

    used: set[int] = set()

    def write(line: Line) -> str:
        if not fonts.covers(line.text):
            return line.as_text()
        return line.as_outlines(used) + (line.as_text('fill="none"') if searchable else "")

    parts = [branch for node in scene.splits for branch in _branches(scene.shown[node], node, cards, x, y)]
    parts += [
        f'<g transform="translate({x[node]:.1f} {y[node]:.1f})">'
        f"<title>{escape(_tooltip(scene, node), quote=False)}</title>{card.svg(write)}</g>"
        for node, card in cards.items()
    ]
    parts += [legend, *map(write, lines)]
    glyphs = "".join(f'<path id="glyph{glyph}" d="{fonts.outline(glyph)}"/>' for glyph in sorted(used))
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{size[0]}" height="{size[1]}" viewBox="{-MARGIN} {-MARGIN} {size[0]} {size[1]}" '
        f'font-family="{fonts.FAMILY}, sans-serif" text-anchor="middle" stroke-linejoin="round">\n'
        f"<defs>{glyphs}</defs>\n{rect(-MARGIN, -MARGIN, *size, WHITE)}\n" + "\n".join(parts) + "\n</svg>\n"
    )
    lines += [line for card in cards.values() for line in card.lines]
    return svg, *size, all(fonts.covers(line.text) for line in lines)


def _rows(scene: Scene, cards: dict[int, Card]) -> dict[int, float]:
    """The top of each box. Boxes of one depth line up."""
    y, row, top = {}, [scene.top], 0.0
    while row:
        top += max(cards[node].rise for node in row)
        y.update(dict.fromkeys(row, top))
        top += max(cards[node].drop for node in row) + BRANCH
        row = [child for node in row for child in scene.shown[node]]
    return y


def _branches(
    children: list[int], node: int, cards: dict[int, Card], x: dict[int, float], y: dict[int, float]
) -> list[str]:
    """Bands that leave a box side by side, each as thick as its share of the rows."""
    bands, top = [], y[node] + cards[node].height
    total = sum(cards[child].thickness for child in children)
    squeeze = min(1.0, 60 / total)
    edge = x[node] - squeeze * total / 2
    for child in children:
        card = cards[child]
        start, bottom = edge + squeeze * card.thickness / 2, y[child] - card.rise
        edge += squeeze * card.thickness
        bands.append(_band(start, top, x[child], bottom, card))
    return bands


def _band(x0: float, y0: float, x1: float, y1: float, card: Card) -> str:
    half, middle = card.thickness / 2, (y0 + y1) / 2
    lean = math.copysign(min(half, (y1 - y0) / 3), x1 - x0)  # keeps a nearly level band thick
    return (
        f'<path d="M{x0 - half:.1f} {y0:.1f}C{x0 - half:.1f} {middle + lean:.1f} {x1 - half:.1f} '
        f"{middle + lean:.1f} {x1 - half:.1f} {y1:.1f}H{x1 + half:.1f}C{x1 + half:.1f} {middle - lean:.1f} "
        f'{x0 + half:.1f} {middle - lean:.1f} {x0 + half:.1f} {y0:.1f}Z" fill="{card.colour}" '
        'fill-opacity=".55"/>'
    )


def _tooltip(scene: Scene, node: int) -> str:
    """The node's number, and in full what its box may have shortened."""
    if node < 0:
        return scene.title(node)
    words = [f"node {node}"]
    if node != scene.top:
        split, branch = scene.branch(node)
        words.append(f"{wording.plain(split.test.feature.name)} {wording.branch_label(split, branch)}")
    return "\n".join(map(printable, [*words, scene.title(node)]))


def _legend(scene: Scene, limit: float, y: float) -> tuple[str, list[Line]]:
    """The target's name, its colours and a note on reading the picture, flowing from the left."""
    heading = "".join(wrap(wording.plain(scene.tree.target), TITLE, limit, 1))
    x, shapes = width(heading, TITLE), []
    lines = [Line(heading, x / 2, y, TITLE, INK, True)]
    for colour, name in scene.key.legend():
        text = "".join(wrap(name, LABEL, 300, 1))
        length = width(text, LABEL)
        x, y = (x + 16, y) if x + 33 + length <= limit else (0, y + 20)
        shapes.append(rect(x, y - 11, 12, 12, colour, ' rx="2"'))
        lines.append(Line(text, x + 17 + length / 2, y, LABEL))
        x += 17 + length
    note = scene.note()
    if any(map(scene.fold, scene.shown)):
        note += f" Stacked boxes fold the rest of the tree's {scene.tree.n_leaves[scene.top]:,} leaves."
    for i, text in enumerate(wrap(note.strip(), CAPTION, limit, 9)):
        lines.append(Line(text, width(text, CAPTION) / 2, y + 20 + 15 * i, CAPTION, MUTED))
    return "".join(shapes), lines
