"""Pictures of a tree: DOT, SVG, PNG and an interactive page."""

from trees.plot.dot import to_dot
from trees.plot.svg import to_png, to_svg

__all__ = ["to_dot", "to_png", "to_svg"]
