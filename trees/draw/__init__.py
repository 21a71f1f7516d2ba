"""Pictures of a tree: DOT, SVG, PNG and an interactive page."""
