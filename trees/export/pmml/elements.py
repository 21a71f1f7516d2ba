"""XML as text, which is many times quicker to write than a document tree."""

import re

from trees.errors import InputError

_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
)
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def escaped(value: object) -> str:
    """A number, name, level or label as it stands in XML."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, str):
        return str(value)
    if _NOT_XML.search(value):
        raise InputError(f"PMML is XML, which cannot hold the control character in {value!r}. Try ONNX.")
    return value.translate(_ESCAPES)


def element(tag: str, *children: str, **attributes: object) -> str:
    """An element around others that are already written."""
    opening = tag + "".join(f' {key}="{escaped(value)}"' for key, value in attributes.items())
    if len(children) > 1:
        return "\n".join([f"<{opening}>", *children, f"</{tag}>"])
    return f"<{opening}>{children[0]}</{tag}>" if children else f"<{opening}/>"


def apply(function: str, *arguments: str | float) -> str:
    """A built-in function of expressions and numbers."""
    written = (
        x if isinstance(x, str) else f'<Constant dataType="double">{x!r}</Constant>' for x in arguments
    )
    return f'<Apply function="{function}">{"".join(written)}</Apply>'


def field(name: str) -> str:
    return element("FieldRef", field=name)


def derived(name: str, expression: str) -> str:
    return element("DerivedField", expression, name=name, optype="continuous", dataType="double")
