"""A fitted model in another form. A format is one function and one line in FORMATS."""

from importlib import import_module
from inspect import signature
from typing import Any

from trees.errors import InputError

# Writers are imported on first use. One whose first parameter is `model` gets the estimator, others its tree.
FORMATS = {
    "text": "trees.inspection.text:to_text",
    "rules": "trees.inspection.rules:to_rules",
    "python": "trees.export.python:to_python",
    "sql": "trees.export.sql:to_sql",
    "pmml": "trees.export.pmml:to_pmml",
    "onnx": "trees.export.onnx:to_onnx",
    "start": "trees.export.nested:to_start",
    "dot": "trees.plot:to_dot",
    "svg": "trees.plot:to_svg",
    "png": "trees.plot:to_png",
    "html": "trees.plot.page:to_html",
}


def export(model: Any, fmt: str, **options: Any) -> str | bytes:
    if fmt not in FORMATS:
        raise InputError(f"Unknown export format {fmt!r}. Choose from: {', '.join(FORMATS)}.")
    module, name = FORMATS[fmt].split(":")
    write = getattr(import_module(module), name)
    subject, *known = signature(write).parameters.values()
    if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in known):
        names = [parameter.name for parameter in known]
        if unknown := [option for option in options if option not in names]:
            choices = ", ".join(names) or "none"
            raise InputError(f"The {fmt} export has no option {unknown[0]!r}. Its options: {choices}.")
    return write(model if subject.name == "model" else model.tree_, **options)
