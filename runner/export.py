"""`python -m runner.export`: write a saved model in another form."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import trees
from runner.console import cli
from runner.console.imports import postpone_scipy_stats
from runner.serving.models import find_model
from trees import InputError

USAGE = """
Write a saved model as code, words or a picture.

  python -m runner.export model=MODEL format=sql dialect=postgres output=score.sql

model    a model.json, a run's folder or an MLflow run id (uri= names the store)
format   one of those below; by default the one that output's name ends in
output   the file to write; without it, text is printed

format         its options
sql            dialect      sqlite, postgres, mysql, duckdb or spark
               sql.output   prediction, probability or node
               label        the class whose probability is wanted
               spread       false gives NULL for a row that C4.5 divides among branches
onnx           missing      the text that stands for a missing value; by default empty text
pmml, python, start
text           max_depth, max_nodes, short
rules          max_leaves, short
svg, dot, html max_leaves, node
png            max_leaves, node, scale
"""
OPTIONS: dict[str, type] = {
    **dict.fromkeys(["dialect", "sql.output", "label", "missing"], str),
    **dict.fromkeys(["max_depth", "max_nodes", "max_leaves", "node"], int),
    **dict.fromkeys(["spread", "short"], bool),
    "scale": float,
}
LONG_SQL = 50_000  # characters
SQL_OUTPUTS = ("prediction", "probability", "node")
FORMAT_OF = {"py": "python", "txt": "text", "gv": "dot", "xml": "pmml", "yaml": "start"}


def main(argv: Sequence[str]) -> int:
    # The SQL export's own option is also called `output`, and these words name no file.
    argv = [f"sql.{word}" if word in [f"output={name}" for name in SQL_OUTPUTS] else word for word in argv]
    given = cli.read_options(argv, USAGE, **dict.fromkeys(["model", "format", "output", "uri", *OPTIONS]))
    output = Path(given["output"]).expanduser().resolve() if given["output"] else None
    suffix = output.suffix[1:].lower() if output else ""
    fmt = given["format"] or FORMAT_OF.get(suffix, suffix)
    if not given["model"] or not fmt:
        raise InputError("Give model=MODEL and format=FORMAT. See --help.")
    options = {key.removeprefix("sql."): _value(key, given[key]) for key in OPTIONS if given[key] is not None}
    source = find_model(given["model"], given["uri"])
    if output and output.exists() and (output.samefile(source) or output.name == "model.json"):
        raise InputError(f"output={given['output']} is a saved model. Choose another name.")

    content = trees.load(source).export(fmt, **options)
    if output:
        output.parent.mkdir(parents=True, exist_ok=True)
        with trees.replacing(output) as file:
            file.write(content if isinstance(content, bytes) else content.encode())
        cli.show(f"Wrote {given['output']}")
    elif isinstance(content, bytes):
        raise InputError(f"format={fmt} is not text. Give output=FILE.")
    elif sys.stdout.isatty():
        print(cli.printable(content), end="")
    else:
        sys.stdout.buffer.write(content.encode())  # as in a file, whatever the locale
    if fmt == "sql" and "dialect" not in options:
        cli.say(
            "This is plain SQL, for SQLite, PostgreSQL and DuckDB only. Name your database with dialect=."
        )
    if options.get("dialect") == "postgres" and len(content) > LONG_SQL:
        cli.say("PostgreSQL can spend minutes compiling SQL this long. Run `SET jit = off` before it.")
    return 0


def _value(key: str, text: str) -> Any:
    kind = OPTIONS[key]
    try:
        return {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise InputError(f"{key}={text} must be {wanted}.") from None


if __name__ == "__main__":
    cli.collect_garbage_rarely()
    postpone_scipy_stats()
    cli.leave(cli.run_command(lambda: main(sys.argv[1:])))
