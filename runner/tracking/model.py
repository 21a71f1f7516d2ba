"""The files of a logged model: model.json, its signature, and all that loads it on another machine."""

import atexit
import json
import re
import shutil
import tempfile
import tomllib
import zipfile
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import mlflow.pyfunc
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

import trees

PACKAGES = (Path(trees.__file__).parent, Path(__file__).parents[1])
NODES = b',"nodes":{'  # where the arrays of a model.json begin
LABEL_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}


def scratch_folder() -> Path:
    """A new folder that lasts until the process ends."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def model_folder(saved: Path, run_id: str, model_id: str | None) -> Path:
    """The folder of a logged model for a model.json. The next call reuses it: most files are the same."""
    folder, model = template()
    shutil.copyfile(saved, folder / "data" / "model.json")
    described = Model(run_id=run_id, model_id=model_id, flavors=model.flavors, signature=_signature(saved))
    described.save(folder / "MLmodel")
    return folder


@cache
def template() -> tuple[Path, Model]:
    folder, model, empty = scratch_folder(), Model(), scratch_folder() / "model.json"
    empty.touch()
    version, requirements = _project()
    mlflow.pyfunc.save_model(
        folder,
        loader_module="runner.pyfunc",
        data_path=str(empty),
        code_paths=_code(version),
        pip_requirements=requirements,
        mlflow_model=model,
    )
    return folder, model


def _signature(saved: Path) -> ModelSignature:
    """The model reads a column as it reads a file's, so it takes any type, and names one that it lacks.

    Under `double`, MLflow would refuse whole numbers.
    """
    tree = _description(saved)
    inputs = [ColSpec(AnyType(), feature["name"], required=False) for feature in tree["features"]]
    answer = LABEL_TYPES[type(tree["classes"][0])] if tree["classes"] else "double"
    return ModelSignature(Schema(list(inputs)), Schema([ColSpec(answer)]))


def _description(saved: Path) -> dict[str, Any]:
    """The classes and features of a model.json, without loading Numba or parsing its millions of numbers."""
    data = saved.read_bytes()
    if (nodes := data.find(NODES)) > 0:
        with suppress(ValueError, KeyError):  # a file that is laid out otherwise is parsed whole
            tree = json.loads(data[:nodes] + b"}}}")["model"]["tree"]
            return {"features": tree["features"], "classes": tree["classes"]}
    return json.loads(data)["model"]["tree"]


def _code(version: str) -> list[str]:
    """gaintree travels with the model. On the package index, its names belong to other projects."""
    folder = scratch_folder()
    archive = folder / f"gaintree-{version}.zip"
    with zipfile.ZipFile(
        archive, "w", zipfile.ZIP_DEFLATED, compresslevel=3, strict_timestamps=False
    ) as packed:
        for package in PACKAGES:
            for path in sorted(package.rglob("*")):
                if "__pycache__" not in path.relative_to(package).parts:
                    packed.write(path, path.relative_to(package.parent))
    loader = shutil.copyfile(Path(__file__).with_name("bootstrap.py"), folder / "runner.py")
    return [str(archive), str(loader)]


def _project() -> tuple[str, list[str]]:
    """gaintree's version, and its dependencies at the versions installed here."""
    checkout = PACKAGES[0].with_name("pyproject.toml")
    project = (
        tomllib.loads(checkout.read_text(encoding="utf-8")).get("project", {}) if checkout.is_file() else {}
    )
    if project.get("name") == "gaintree":
        version, needs = project["version"], project["dependencies"]
    else:
        version, needs = metadata.version("gaintree"), metadata.requires("gaintree") or []
    pins = []
    for name in (re.split(r"[^\w.-]", need)[0] for need in needs if "extra ==" not in need):
        installed = next(iter(metadata.distributions(name=name)), None)
        if installed:
            pins.append(f"{name}=={installed.version.partition('+')[0]}")
    return version, pins
