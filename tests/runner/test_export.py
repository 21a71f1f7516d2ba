"""`python -m runner.export`."""

import pandas as pd
import pytest

import trees
from runner import export
from trees.export import FORMATS


@pytest.fixture
def model(tmp_path):
    X = pd.DataFrame({"收入": [1.0, 2, 3, 4], "city": list("abab")})
    model = trees.CARTClassifier(prune=None).fit(X, ["010", "010", "true", "坏"])
    (tmp_path / "run").mkdir()
    model.save(tmp_path / "run" / "model.json")
    return model


@pytest.fixture
def run(command, model):
    return lambda *words: command("model=run", *words, main=export.main)


@pytest.mark.parametrize("fmt", FORMATS)
def test_every_format_is_the_librarys(fmt, run, model, tmp_path):
    assert run(f"format={fmt}", "output=new/file").status == 0
    expected = model.export(fmt)
    assert (tmp_path / "new/file").read_bytes() == (
        expected if isinstance(expected, bytes) else expected.encode()
    )
    assert fmt in export.USAGE


@pytest.mark.parametrize(
    ("words", "fmt", "options"),
    [
        ("format=sql dialect=mysql label=010", "sql", {"dialect": "mysql", "label": "010"}),
        ("format=sql output=probability label=true", "sql", {"label": "true"}),
        ("format=sql sql.output=node spread=false", "sql", {"output": "node"}),
        ("format=text max_depth=1 short=true", "text", {"max_depth": 1, "short": True}),
    ],
)
def test_options_are_keys_and_text_is_printed(words, fmt, options, run, model):
    assert run(*words.split()).out == model.export(fmt, **options)


def test_the_files_name_gives_the_format(run, model, tmp_path):
    done = run("output=node", "output=leaf.sql")
    assert (tmp_path / "leaf.sql").read_text(encoding="utf-8") == model.export("sql", output="node")
    assert "dialect=" in done.err


def test_long_sql_for_postgres_comes_with_advice(run, monkeypatch):
    assert not run("format=sql", "dialect=postgres").err
    monkeypatch.setattr(export, "LONG_SQL", 10)
    assert "SET jit = off" in run("format=sql", "dialect=postgres").err


def test_it_never_overwrites_a_model(run, model, tmp_path):
    model.save(tmp_path / "other.json")
    (tmp_path / "link.sql").hardlink_to(tmp_path / "other.json")
    before = (tmp_path / "other.json").read_bytes()
    for output in "other.json", "link.sql", "run/../other.json", "absent/../other.json", "run/model.json":
        done = run("model=other.json", "format=sql", f"output={output}")
        assert (done.status, "is a saved model" in done.err) == (2, True)
    assert (tmp_path / "other.json").read_bytes() == (tmp_path / "run/model.json").read_bytes() == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Give model=MODEL and format=FORMAT"),
        ("format=pdf output=kept", "Unknown export format 'pdf'"),
        ("format=sql dialect=oracle output=kept", "Unknown SQL dialect"),
        ("format=pmml dialect=mysql output=kept", "no option 'dialect'"),
        ("format=text max_depth=two", "must be a whole number"),
        ("format=onnx", "Give output=FILE"),
        ("format=sql model=nowhere", "model=nowhere is not"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(words, message, run, tmp_path):
    (tmp_path / "kept").write_text("earlier")
    done = run(*words.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert (tmp_path / "kept").read_text() == "earlier"
