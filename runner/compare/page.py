"""The comparison as one offline page."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

import trees
from runner.compare.findings import Section
from runner.compare.results import relative
from runner.record import Job


def comparison_page(name: str, folder: Path, sections: Sequence[Section], unfinished: Sequence[Job]) -> str:
    environment = Environment(
        loader=PackageLoader("runner.compare", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"embedded": _embedded, "relative": lambda job: relative(job.folder, folder)}
    body = environment.get_template("page.html.j2").render(sections=sections, unfinished=unfinished)
    return trees.web_page(f"Comparison: {name}", body)


def _embedded(svg: str | Path) -> str:
    content = svg.read_bytes() if isinstance(svg, Path) else svg.encode()
    return "data:image/svg+xml;base64," + b64encode(content).decode("ascii")
