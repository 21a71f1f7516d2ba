"""Fixtures for what a fresh machine may lack. Tests that need them skip there and fail in CI."""

import os
import shutil
import socket
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
os.environ["MLFLOW_DISABLE_AGENT_HINT"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def unavailable(what):
    (pytest.fail if os.environ.get("GAINTREE_FULL_TESTS") else pytest.skip)(f"needs {what}")


@pytest.fixture(scope="session")
def shared_data():
    path = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not path.is_dir():
        unavailable("the reference data in ../shared/data")
    return path


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium")
    if path is None:
        unavailable("chromium on the PATH")
    return path


@pytest.fixture
def page(chromium):
    """A browser page that resolves no host but this machine."""
    from playwright.sync_api import sync_playwright

    flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield browser.new_page(viewport={"width": 1500, "height": 950})
        browser.close()


@pytest.fixture(scope="session")
def postgres():
    """The SQLAlchemy URI of a new PostgreSQL server on this machine. Make your own database in it."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")) or [shutil.which("pg_ctl")]
    if found[-1] is None or not find_spec("psycopg2"):
        unavailable("a PostgreSQL server and psycopg2")
    with socket.create_server(("127.0.0.1", 0)) as free, tempfile.TemporaryDirectory() as folder:
        port, user = free.getsockname()[1], "postgres" if os.geteuid() == 0 else None  # it refuses root
        free.close()
        if user:
            shutil.chown(folder, user)

        def control(*words):
            command = [found[-1], "-s", "-D", f"{folder}/data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, timeout=120)

        control("init", "-o", "-U gaintree -A trust -E UTF8 --no-locale --no-sync")
        control("start", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield f"postgresql+psycopg2://gaintree@127.0.0.1:{port}/postgres"
        finally:
            control("stop", "-m", "immediate")
