"""The static picture of a tree, as SVG or PNG. Neither needs a font or program on the machine."""

import math
from html import escape

from trees.errors import InputError, check_limit
from trees.inspection import strings, wording
from trees.plot import fonts
from trees.plot.cards import CAPTION, LABEL, TITLE, Card, draw_cards, rect
from trees.plot.folding import unfold
from trees.plot.layout import spread
from trees.plot.lettering import PROSE_BREAKS, Line, width, wrap
from trees.plot.palette import INK, MUTED, WHITE, blend
from trees.plot.scene import Scene
from trees.tree.tree import Tree

FALLBACK = f"Arial, Liberation Sans, DejaVu Sans, {fonts.FAMILY}, sans-serif"  # for text left as text
MARGIN = 14
MIN_WIDTH = 440
BRANCH = 36  # the height of a branch's curve
QUICK_PIXELS = 1_200_000  # encoding takes most of a PNG's time, in proportion to its pixels
MAX_PIXELS = 100_000_000
MAX_SIDE = 65_000  # most programs open no wider or taller image


def to_svg(tree: Tree, max_leaves: int | None = None, node: int = 0) -> str:
    """The tree from `node` down, folded to `max_leaves` boxes at the bottom."""
    return _draw(Scene(tree, unfold(tree, node, max_leaves)))[0]


def to_png(tree: Tree, max_leaves: int | None = None, node: int = 0, scale: float | None = None) -> bytes:
    """The same picture, at `scale` pixels to each of the SVG's: by default 2, less for a large one."""
    from resvg_py import svg_to_bytes

    if scale is not None and not (isinstance(scale, int | float) and 0.1 <= scale <= 100):
        raise InputError(f"scale must be a number from 0.1 to 100, not {scale!r}.")
    svg, wide, tall, outlined = _draw(Scene(tree, unfold(tree, node, max_leaves)), searchable=False)
    scale = scale or min(max(math.sqrt(QUICK_PIXELS / (wide * tall)), 1.25), 2)
    advice = "Lower max_leaves or scale, or export SVG."
    check_limit(round(scale * max(wide, tall)), MAX_SIDE, "pixels along one side", advice)
    check_limit(round(scale * wide * scale * tall), MAX_PIXELS, "pixels", advice)
    return svg_to_bytes(svg, zoom=scale, font_files=[fonts.FILE], skip_system_fonts=outlined)


def _draw(scene: Scene, searchable: bool = True) -> tuple[str, int, int, bool]:
    """The SVG, its width and height, and whether the bundled font spelt all of it."""
    cards, shown = draw_cards(scene), scene.children()
    x = spread(shown, {node: card.width for node, card in cards.items()})
    tree_width = max(x[node] + card.width / 2 for node, card in cards.items())
    entries = scene.legend()
    wide = max(tree_width, MIN_WIDTH, *(17 + width(name, LABEL) for _, name in entries))
    x = {node: centre + (wide - tree_width) / 2 for node, centre in x.items()}
    y, floor = _rows(shown, cards)
    legend, lines = _legend(scene, entries, wide, max(floor.values()) + 30)
    size = math.ceil(wide + 2 * MARGIN), math.ceil(lines[-1].y + 2 * MARGIN)

    used: set[int] = set()

    def write(line: Line) -> str:
        if not fonts.covers(line.text):
            return line.as_text()
        return line.as_outlines(used) + (line.as_text('fill="none"') if searchable else "")

    parts = []
    for node in scene.boxes[scene.is_open].tolist():
        children = [(x[child], y[child] - cards[child].rise, cards[child]) for child in shown[node]]
        parts += _branches(x[node], y[node] + cards[node].height, floor[node], children)
    parts += [
        f'<g transform="translate({x[node]:.1f} {y[node]:.1f})">'
        f"<title>{escape(tooltip, quote=False)}</title>{card.svg(write)}</g>"
        for (node, card), tooltip in zip(cards.items(), _tooltips(scene), strict=True)
    ]
    parts += [legend, *map(write, lines)]
    glyphs = "".join(f'<path id="glyph{glyph}" d="{fonts.outline(glyph)}"/>' for glyph in sorted(used))
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{size[0]}" height="{size[1]}" viewBox="{-MARGIN} {-MARGIN} {size[0]} {size[1]}" '
        f'font-family="{FALLBACK}" text-anchor="middle" stroke-linejoin="round">\n'
        f"<defs>{glyphs}</defs>\n{rect(-MARGIN, -MARGIN, *size, WHITE)}\n" + "\n".join(parts) + "\n</svg>\n"
    )
    lines += [line for card in cards.values() for line in card.lines]
    return svg, *size, all(fonts.covers(line.text) for line in lines)


def _rows(shown: dict[int, list[int]], cards: dict[int, Card]) -> tuple[dict[int, float], dict[int, float]]:
    """The top of each box, and the bottom of its row. Boxes of one depth line up."""
    y, floor, row, top = {}, {}, [next(iter(shown))], 0.0
    while row:
        top += max(cards[node].rise for node in row)
        y.update(dict.fromkeys(row, top))
        top += max(cards[node].drop for node in row)
        floor.update(dict.fromkeys(row, top))
        row, top = [child for node in row for child in shown[node]], top + BRANCH
    return y, floor


def _branches(x: float, y: float, floor: float, children: list[tuple[float, float, Card]]) -> list[str]:
    """Bands that leave a box side by side. They turn only between rows, where they can cross nothing."""
    total = sum(card.thickness for _, _, card in children)
    squeeze = min(1.0, 60 / total)
    bands, edge, turn = [], x - squeeze * total / 2, BRANCH - 6
    for end_x, end_y, card in children:
        start_x, middle = edge + squeeze * card.thickness / 2, floor + turn / 2
        edge += squeeze * card.thickness
        curve = f"{start_x:.1f} {middle:.1f} {end_x:.1f} {middle:.1f} {end_x:.1f} {floor + turn:.1f}"
        bands.append(
            f'<path d="M{start_x:.1f} {y:.1f}V{floor:.1f}C{curve}V{end_y:.1f}" fill="none" '
            f'stroke="{blend((WHITE, card.colour), 0.6)}" stroke-width="{card.thickness:.1f}"/>'
        )
    return bands


def _tooltips(scene: Scene) -> list[str]:
    """Each node's number, and in full what its box may have shortened."""
    branches = wording.Branches(scene.tree, scene.nodes[1:])
    asked = scene.on_branches(strings.join(branches.names(), " ", branches.labels(), "\n"))
    numbers = strings.where(scene.boxes >= 0, strings.join("node ", strings.of(scene.boxes), "\n"))
    return [
        wording.clip(words, 4000) for words in strings.to_list(strings.join(numbers, asked, scene.titles))
    ]


def _legend(scene: Scene, entries: list[tuple[str, str]], limit: float, y: float) -> tuple[str, list[Line]]:
    """The target's name, its colours and a note on reading the picture, flowing from the left."""
    heading = "".join(wrap(wording.plain(scene.tree.target), TITLE, limit, 1))
    x, shapes = width(heading, TITLE), []
    lines = [Line(heading, x / 2, y, TITLE, INK, True)]
    for colour, text in entries:
        length = width(text, LABEL)
        x, y = (x + 16, y) if x + 33 + length <= limit else (0, y + 20)
        shapes.append(rect(x, y - 11, 12, 12, colour, ' rx="2"'))
        lines.append(Line(text, x + 17 + length / 2, y, LABEL))
        x += 17 + length
    note = scene.note()
    if scene.top:
        rule = wording.clip(" and ".join(wording.rule(scene.tree, scene.top, short=True)), 300)
        note = f"The top box is node {scene.top}, where {rule}. {note}"
    if scene.is_folded.any():
        note += f" Stacked boxes fold the rest of the {scene.tree.n_leaves[scene.top]:,} leaves."
    for i, text in enumerate(wrap(note.strip(), CAPTION, limit, 14, PROSE_BREAKS)):
        lines.append(Line(text, width(text, CAPTION) / 2, y + 20 + 15 * i, CAPTION, MUTED))
    return "".join(shapes), lines
