"""Copied into each logged model as code/runner.py, where MLflow looks for the loader's package first.

It steps aside for the real one: that of the installed gaintree if it is the model's version, or else the copy
in the archive beside this file. Two files upload far sooner than the packages' two hundred.
"""

import atexit
import importlib
import shutil
import sys
import tempfile
from importlib import metadata
from pathlib import Path


def _step_aside() -> None:
    here = Path(__file__).parent
    (archive,) = here.glob("gaintree-*.zip")
    sys.path[:] = [entry for entry in sys.path if not _holds_archive(entry)]
    if not any(
        archive.stem == f"gaintree-{found.version}" for found in metadata.distributions(name="gaintree")
    ):
        unpacked = tempfile.mkdtemp(prefix="gaintree-")
        atexit.register(shutil.rmtree, unpacked, ignore_errors=True)
        shutil.unpack_archive(archive, unpacked)
        sys.path.insert(0, unpacked)
    del sys.modules["runner"]
    importlib.import_module("runner")


def _holds_archive(folder: str) -> bool:
    return Path(folder, "runner.py").is_file() and any(Path(folder).glob("gaintree-*.zip"))


if __name__ == "runner":
    _step_aside()
