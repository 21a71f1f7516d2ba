"""The frame of every HTML page: one offline file with the shared style and the glyphs it needs."""

from html import escape
from importlib.resources import files

from trees.plot.fonts import font_face


def asset(name: str) -> str:
    return (files("trees.plot") / "assets" / name).read_text(encoding="utf-8")


def web_page(title: str, body: str) -> str:
    """A whole page. `title` is plain text; `body` is HTML that the caller has escaped."""
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<title>{escape(title)}</title>\n<link rel="icon" href="data:,">\n'
        f"<style>\n{asset('page.css')}{font_face(title + body)}\n</style>\n</head>\n"
        f"<body>\n<h1>{escape(title)}</h1>\n{body}\n<script>\n{asset('page.js')}</script>\n</body>\n</html>\n"
    )
