"""The text formats of other learners: Weka's ARFF, C4.5 and LIBSVM."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from runner.data.cells import Cells, check_size, from_frame
from runner.data.delimited import read_delimited
from runner.data.opened import Source
from trees import InputError

QUOTED = r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""
JAVA_DAY = {"yyyy": "Y", "yy": "y", "MMMM": "B", "MMM": "b", "M": "m", "d": "d", "EEEE": "A", "E": "a"}
JAVA_TIME = {"H": "H", "h": "I", "m": "M", "s": "S", "S": "f", "a": "p", "Z": "z", "X": "z", "z": "Z"}
WEIGHT = r"[,\s]\s*\{\s*([\d.eE+-]+)\s*\}\s*$"  # after an ARFF row
PAIR = rb"\d:(?![0-5]\d(\s|$))"  # an index and a value, not a time of day
C45_KEYS = {"continuous": "numeric", "date": "dates", "timestamp": "dates", "ignore": "drop", "label": "drop"}


def text_format(source: Source) -> str:
    """The format of a file whose extension names none."""
    lines = [line for line in source.head.splitlines() if line.strip() and not line.startswith((b"|", b"#"))]

    def all_match(pattern: bytes) -> bool:
        return bool(lines) and all(re.fullmatch(pattern, line.strip()) for line in lines)

    if source.config.separator:
        return "text"
    if all_match(rb"[-+\d.,eE]+(\s+(qid|\d+):[-+\d.eE]+)*(\s*#.*)?") and any(
        re.search(PAIR, line) for line in lines
    ):
        return "libsvm"
    if source.suffix in (".data", ".test") and all_match(rb"[^|,]*,[^|]*(\|[^|]*)?"):
        marked = b"|" in source.head or all_match(rb".*\.")
        return "c45" if marked or _c45_names(source, lines[0].count(b",") + 1) else "text"
    return "c45" if all_match(rb"[^|,]*,[^|]*\.\s*\|[^|,]*") else "text"


def read_libsvm(source: Source) -> Cells:
    from sklearn.datasets import load_svmlight_file

    X, y = load_svmlight_file(source.seekable(), zero_based=True)
    used = np.unique(X.indices)
    check_size(len(y), len(used))
    frame = pd.DataFrame(X[:, used].toarray(order="F"), columns=[f"f{j}" for j in used]).assign(label=y)
    return Cells(list(frame), [from_frame(frame)], sparse=True)


def read_c45(source: Source) -> Cells:
    text = re.sub(r"(?m)\.?[ \t]*(\|.*)?$", "", source.text().read())
    declared = _c45_names(source, text.strip().partition("\n")[0].count(",") + 1)
    config = replace(
        source.config, separator=",", header=source.config.header or (False if declared else None)
    )
    cells = read_delimited(io.StringIO(text), config, source.known)
    if declared:
        cells.names, cells.header = [name for name, _ in declared], True
        for j, (_, key) in enumerate(declared):
            cells.declared.setdefault(key, []).append(j)
    return cells


def _c45_names(source: Source, width: int) -> list[tuple[str, str]]:
    """Each column's name and the key that it falls under, unless the .names file is absent or is prose."""
    path = source.path.with_name(f"{source.inner.stem}.names")
    if not path.is_file():
        return []
    config = replace(source.config, path=str(path))
    text = re.sub(r"\|.*", "", Source(config, (), source.stack).text().read())
    first, *entries = [
        entry.strip() for entry in re.split(r"\.(?:\s|$)|\n(?=.*:)", text) if entry.strip()
    ] or [""]
    pairs = [map(str.strip, entry.split(":", 1)) for entry in entries if ":" in entry]
    columns = [(name, C45_KEYS.get(kind, "categorical")) for name, kind in pairs]
    if len(columns) == width and first in dict(columns):  # C5.0 names its target
        return [(name, "target" if name == first else key) for name, key in columns]
    return [*columns, ("class", "categorical")] if len(columns) == len(entries) == width - 1 else []


def read_arff(source: Source) -> Cells:
    import arff

    # The parser knows no comments after a line, tabs, row weights or dates, and would round integers.
    text = re.sub(rf"(?m)({QUOTED})|(?:^|(?<=[\s}}]))%.*", r"\1", source.text().read())
    head, *data = re.split(r"(?im)^\s*@data\b", text, maxsplit=1)
    head = re.sub(rf"({QUOTED})|\t", lambda found: found[1] or " ", head)
    typed = rf"(?im)^( *@attribute +({QUOTED}|\S+) +)(?:date|integer)\b(.*)"
    dates = {name.strip("'\""): form.strip() for _, name, form in re.findall(typed, head) if form.strip()}
    rows = "".join(data).split("\n")
    weights = [re.search(WEIGHT, row) if "}" in row else None for row in rows if row.strip()]
    lines = (_with_commas(re.sub(WEIGHT, "", row).strip()) for row in rows)
    try:
        parsed = arff.loads("\n".join([re.sub(typed, r"\1string", head), "@data", *lines]))
    except arff.ArffException as error:
        raise InputError(f"Cannot read {source.path} as ARFF: {error}") from error
    frame = pd.DataFrame(parsed["data"], columns=[name for name, _ in parsed["attributes"]])
    frame = frame.astype({name: "category" for name, kind in parsed["attributes"] if isinstance(kind, list)})
    for name in dates.keys() & set(frame):
        frame[name] = pd.to_datetime(frame[name], format=_strptime_pattern(dates[name]), utc=True)
    if any(weights):
        frame.insert(0, "row weight", [float(weight[1]) if weight else 1 for weight in weights])
    return Cells(list(frame), [from_frame(frame)], declared={"weight": [0]} if any(weights) else {})


def _with_commas(row: str) -> str:
    if row.startswith("{") or not re.search(r"\s", row):
        return row
    return re.sub(rf"({QUOTED})|\s*,\s*|\s+", lambda found: found[1] or ",", row)


def _strptime_pattern(java: str) -> str:
    """Java's date pattern, in which a run of one letter is a field and 'quoted text' stands for itself."""
    codes = {letters: f"%{code}" for letters, code in (JAVA_DAY | JAVA_TIME).items()}
    java = java[1:-1].replace("\\", "") if java[0] in "'\"" else java
    return re.sub(r"'(.*?)'|([a-zA-Z])\2*", lambda m: m[1] or codes.get(m[0]) or codes.get(m[2], m[0]), java)
