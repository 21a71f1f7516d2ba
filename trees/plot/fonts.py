"""The bundled font, which covers Latin, Greek, Cyrillic and CJK: measured, outlined and embedded."""

import base64
from functools import cache, lru_cache
from typing import Any

import uharfbuzz as hb
from noto_cjk_sans_otc import FONT_PATH

from trees.plot.palette import PALETTE

FAMILY = "Noto Sans CJK SC"
FILE = str(FONT_PATH)
FACE = 2  # the collection's Simplified Chinese forms
EM = 1000  # font units
MISSING = 0  # the glyph of a character that the font lacks


@cache
def _font() -> hb.Font:
    return hb.Font(hb.Face(hb.Blob.from_file_path(FILE), FACE))


@lru_cache(maxsize=4096)
def shape(text: str) -> tuple[tuple[tuple[int, int], ...], int]:
    """The (glyph, left edge) pairs that spell `text`, and its width, in font units."""
    if not text:
        return (), 0
    buffer = hb.Buffer()
    buffer.add_str(text)
    buffer.guess_segment_properties()
    hb.shape(_font(), buffer, {"liga": False})
    placed, x = [], 0
    for glyph, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
        placed.append((glyph.codepoint, x + position.x_offset))
        x += position.x_advance
    return tuple(placed), x


@cache
def advance(character: str) -> int:
    return shape(character)[1]


def covers(text: str) -> bool:
    return all(glyph != MISSING for glyph, _ in shape(text)[0])


@cache
def outline(glyph: int) -> str:
    """A glyph as SVG path data in font units, with y pointing up."""
    steps: list[str] = []

    def step(command: str) -> Any:
        return lambda *points: steps.append(command + " ".join(f"{at:g}" for at in points[:-1]))

    pen = hb.DrawFuncs()
    pen.set_move_to_func(step("M"))
    pen.set_line_to_func(step("L"))
    pen.set_cubic_to_func(step("C"))
    pen.set_close_path_func(step("Z"))
    _font().draw_glyph(glyph, pen, None)
    return "".join(steps)


def font_face(text: str) -> str:
    """A CSS rule that embeds the glyphs of `text` and of ASCII as the family `gaintree`."""
    wanted = hb.SubsetInput()
    wanted.unicode_set.update({*range(32, 127), *map(ord, set(text))})
    wanted.layout_feature_tag_set.set({int.from_bytes(b"kern")})
    wanted.flags = hb.SubsetFlags.NO_HINTING | hb.SubsetFlags.DESUBROUTINIZE
    data = base64.b64encode(hb.subset(_font().face, wanted).blob.data).decode("ascii")
    return f"@font-face{{font-family:gaintree;src:url(data:font/otf;base64,{data})}}"


def plot_style() -> dict[Any, Any]:
    """Settings for `matplotlib.rc_context`: the bundled font, the palette, and names left as text."""
    from matplotlib.font_manager import fontManager

    if FAMILY not in fontManager.get_font_names():
        fontManager.addfont(FILE)
    return {
        "font.family": [FAMILY, "DejaVu Sans"],
        "text.parse_math": False,
        "svg.fonttype": "path",
        "axes.prop_cycle": f"cycler(color={list(PALETTE)})",
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
