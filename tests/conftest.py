"""Fixtures for what a fresh machine may lack. Tests that need them skip there and fail in CI."""

import os
import shutil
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
