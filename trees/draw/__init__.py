"""Pictures of a tree: DOT, SVG, PNG and an interactive page."""

from trees.draw.dot import to_dot
from trees.draw.svg import to_png, to_svg

__all__ = ["to_dot", "to_png", "to_svg"]
