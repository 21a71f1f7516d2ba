"""MLflow tracking. MLflow itself is imported only once a store is opened."""

import re
from pathlib import Path

from runner.tracking.address import Address
from runner.tracking.connection import failures, open_store

COMPARISON_FILES = ("comparison.html", "leaderboard.csv", "ranks.csv", "table.tex", "table.md", "plot-*.svg")
RUN = re.compile(r"(?:runs:/)?([0-9a-f]{32})(?:/model)?")


def names_model(name: str) -> bool:
    """Whether this is a run's id, `runs:/ID/model`, `models:/NAME/1` or another name that MLflow resolves."""
    return name.startswith("models:/") or RUN.fullmatch(name) is not None


def download_model(name: str, uri: str | None = None) -> Path:
    """A local copy of a model.json in the store, which lasts until the process ends. No code is run."""
    store = open_store(Address.of(uri))
    from runner.tracking.downloads import model_of_run, registered_model

    with failures(store.address):
        run = RUN.fullmatch(name)
        return model_of_run(store, run[1]) if run else registered_model(store, name)
