"""What differs between databases.

sqlglot quotes names and text. It keeps a query's syntax but not its meaning (a collation, NaN, a
session's zone or escapes), so the templates that make a comparison exact are written here.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import sqlglot
from sqlglot import exp


def _hex(template: str) -> Callable[[str], str]:
    """Text as its UTF-8 bytes, which no setting reads differently, and as far as is safe in a comment."""

    def write(text: str) -> str:
        legible = re.sub(r"[^\w .,&<>=+-]", "_", text)
        return f"{template.format(text.encode().hex())} /* {legible} */"

    return write


@dataclass(frozen=True)
class Dialect:
    quoting: str = ""  # the sqlglot dialect that quotes names and text
    backticks: bool = False  # SQLite reads a name in double quotes as text if there is no such column
    ignores_case: bool = False  # in names, without complaint when two differ only so
    coerces: bool = False  # text in quotes takes the type of the column that it is compared with
    untyped: bool = False  # a column can hold numbers and text side by side

    # A column, as it must be read for a comparison to be exact.
    number: str = "{}"
    without_nan: str = "{}"  # that number, with NULL for a NaN, which would compare above all others
    text: str = "{}"
    boolean: str = "{}"
    date: str = "{}"

    # Literals. An offset counts in a zoned column and is dropped for a naive one or a DATE.
    moment: str = "'{text}+00:00'"
    string: str = "{}"
    unsafe: str | None = None  # a pattern of text whose meaning in quotes depends on the session
    escape: Callable[[str], str] = str  # the literal for such text
    exponent: bool = True  # a number needs one to be read as a float rather than a decimal
    sloppy: bool = False  # the parser of floats can be one bit out

    double: str = "{}"  # a result, as a float
    clip: str = "LEAST(GREATEST({x}, {low}), {high})"

    # Divided rows take a recursive subquery, or else sums and these ways to choose among them.
    recursive: bool = False
    vote: str | None = None  # the label of the first score within the tolerance of the highest
    largest: str = ""  # the node of the first of the largest shares

    def name(self, name: str) -> str:
        quoted = exp.to_identifier(name, quoted=True).sql("mysql" if self.backticks else self.quoting)
        if self.quoting == "spark" and "${" in name:  # Spark fills in variables even between backticks
            return f"IDENTIFIER({self.literal(quoted)})"
        return quoted

    def literal(self, text: str) -> str:
        if self.unsafe and re.search(self.unsafe, text):
            return self.escape(text)
        return self.string.format(sqlglot.Dialect.get_or_raise(self.quoting).generate(exp.convert(text)))


PLAIN = Dialect(
    untyped=True,
    exponent=False,
    sloppy=True,
    double="CAST({} AS DOUBLE PRECISION)",
    clip="CASE WHEN {x} < {low} THEN {low} WHEN {x} > {high} THEN {high} ELSE {x} END",
    recursive=True,
)

DIALECTS = {
    "sqlite": Dialect(
        "sqlite",
        backticks=True,
        untyped=True,
        ignores_case=True,
        number="CAST(NULLIF({}, '') AS REAL)",
        text="{} COLLATE BINARY",
        # Microseconds from ISO text. strftime applies the offset, but would round the fraction.
        date=(
            "(strftime('%s', substr({0}, 1, 19) || ltrim(substr({0}, 20), '.0123456789')) * 1000000"
            " + CAST(round(('0' || substr({0}, 20, 7)) * 1e6) AS INTEGER))"
        ),
        moment="{microseconds} /* {text} */",
        exponent=False,
        sloppy=True,
        clip="MIN(MAX({x}, {low}), {high})",
        recursive=True,
    ),
    "postgres": Dialect(
        "postgres",
        coerces=True,
        number="CAST({} AS DOUBLE PRECISION)",
        without_nan="NULLIF({}, 'NaN')",
        text='CAST({} AS TEXT) COLLATE "C"',
        boolean="CAST(CAST({} AS INTEGER) AS BOOLEAN)",
        unsafe=r"\\",  # standard_conforming_strings
        escape=lambda text: "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'",
        exponent=False,
        double="CAST({} AS DOUBLE PRECISION)",
        recursive=True,
    ),
    "mysql": Dialect(
        "mysql",
        ignores_case=True,
        text="CAST(CONVERT({} USING utf8mb4) AS BINARY)",  # even the _bin collations ignore trailing spaces
        moment="TIMESTAMP '{text}'",
        string="_utf8mb4 {}",
        unsafe=r"[^ -~]|\\|^$",  # NO_BACKSLASH_ESCAPES, the connection's character set, EMPTY_STRING_IS_NULL
        escape=_hex("_utf8mb4 X'{}'"),
        largest="CAST(ELT(FIELD(GREATEST({shares}), {shares}), {nodes}) AS SIGNED)",
    ),
    "duckdb": Dialect(
        "duckdb",
        coerces=True,
        ignores_case=True,
        number="CAST({} AS DOUBLE)",
        without_nan="NULLIF({}, 'NaN')",
        text='CAST({} AS TEXT) COLLATE "C"',
        date="epoch_us({})",
        moment="{microseconds} /* {text} */",
        vote=(
            "list_transform([[{scores}]], lambda s: [{labels}]"
            "[list_position(list_transform(s, lambda v: v >= list_max(s) - {tolerance}), TRUE)])[1]"
        ),
        largest="list_transform([[{shares}]], lambda s: [{nodes}][list_position(s, list_max(s))])[1]",
    ),
    "spark": Dialect(
        "spark",
        coerces=True,
        number="CAST({} AS DOUBLE)",
        without_nan="nanvl({}, NULL)",
        text="CAST({} AS STRING)",  # drops a collation
        boolean="CAST({} AS BOOLEAN)",
        unsafe=r"[\x00-\x1f'\\]|\$\{",  # escapedStringLiterals, and variables
        escape=_hex("CAST(X'{}' AS STRING)"),
        vote=(
            "transform(array(array({scores})), s -> array({labels})"
            "[INT(array_position(transform(s, v -> v >= array_max(s) - {tolerance}), TRUE)) - 1])[0]"
        ),
        largest=(
            "transform(array(array({shares})), s -> array({nodes})"
            "[INT(array_position(s, array_max(s))) - 1])[0]"
        ),
    ),
}
