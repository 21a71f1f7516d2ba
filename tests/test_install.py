"""Build a wheel from a git URL, install it in a new environment and use it far from the checkout.

To stay quick, the environment borrows this one's dependencies and compiled kernels. With
GAINTREE_TEST_PYTHON set to an interpreter, it is made from that one and installs and compiles everything.
"""

import ast
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

ROOT = Path(__file__).resolve().parents[1]
OTHER_PYTHON = os.environ.get("GAINTREE_TEST_PYTHON")
ENVIRONMENT = {
    key: value
    for key, value in os.environ.items()
    if key not in ("PYTHONPATH", "MLFLOW_TRACKING_URI", "NUMBA_CACHE_DIR") and not key.startswith("GIT_")
} | {"PYTHONUTF8": "1"}


def run(*argv, folder):
    done = subprocess.run(
        list(map(str, argv)), cwd=folder, env=ENVIRONMENT, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def sources(*folders):
    found = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return [path.relative_to(ROOT) for path in found if path.is_file() and "__pycache__" not in path.parts]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    if not shutil.which("git"):
        pytest.skip("needs git")
    clone = tmp_path_factory.mktemp("clone")
    for path in [*sources("trees", "runner", "conf"), "pyproject.toml", "README.md", ".gitignore"]:
        (clone / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / path, clone / path)
    settings = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        run("git", *settings, *step, folder=clone)
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir"]
    run(sys.executable, "-m", "pip", "wheel", *offline, f"git+{clone.as_uri()}", folder=clone)
    return next(clone.glob("*.whl"))


@pytest.fixture(scope="module")
def python(wheel, tmp_path_factory):
    home = tmp_path_factory.mktemp("venv")
    python = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if OTHER_PYTHON:
        run(OTHER_PYTHON, "-m", "venv", home, folder=home)
        run(python, "-m", "pip", "install", wheel, folder=home)
        return python
    run(sys.executable, "-m", "venv", "--without-pip", home, folder=home)
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-index",
        wheel,
        folder=home,
    )
    site = next(home.rglob("site-packages"))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    for cached in (ROOT / "trees").rglob("*.nb[ic]"):
        shutil.copy(cached, site / cached.relative_to(ROOT))
    for path in sources("trees"):  # Numba may match its cache by the source's time stamp
        shutil.copystat(ROOT / path, site / path)
    return python


@pytest.mark.integration
def test_the_wheel_holds_every_file(wheel):
    expected = sources("trees", "runner") + ["runner" / path for path in sources("conf")]
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == {path.as_posix() for path in expected}


def test_every_import_is_a_declared_dependency():
    def plain(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [project["optional-dependencies"][extra] for extra in ("slurm", "optuna", "onnx")]
    declared = {plain(entry) for entries in (project["dependencies"], *extras) for entry in entries}
    imported = set()
    for path in sources("trees", "runner"):
        for node in ast.walk(ast.parse((ROOT / path).read_bytes())) if path.suffix == ".py" else ():
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = (
                    [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module]
                )
                imported |= {name.partition(".")[0] for name in names}
    providers = packages_distributions()
    outside = imported - sys.stdlib_module_names - {"trees", "runner"}
    outside -= {"submitit", "optuna"}  # Hydra's plugins bring them
    assert {name for name in outside if not declared & set(map(plain, providers.get(name, [name])))} == set()


@pytest.mark.integration
def test_the_commands_work_outside_the_checkout(python, tmp_path):
    def module(line):
        return run(python, "-m", *line.split(), folder=tmp_path)

    home = run(python, "-c", "import runner; print(runner.__file__)", folder=tmp_path)
    assert Path(home.strip()).is_relative_to(python.parents[1])
    assert "accuracy" in module("runner algo=cart prune=ccp")
    model = next(path for path in tmp_path.rglob("model.json") if "mlartifacts" not in path.parts)
    assert all(model.with_name(name).stat().st_size for name in ("tree.png", "report.html"))

    files = {
        "pets.csv": "体重,kind\n" + "".join(f"{i / 2},{'cat' if i < 15 else 'dog'}\n" for i in range(30)),
        "mine/dataset/pets.yaml": "path: pets.csv\ntarget: kind\n",
        "mine/experiment/few.yaml": "# @package _global_\ncv:\n  folds: 3\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="gbk")
    parallel = "hydra/launcher=joblib" if OTHER_PYTHON else ""
    module(f"runner -m -cd mine +experiment=few dataset=pets,weather algo=id3,cart {parallel}")
    models = sorted((tmp_path / "outputs/sweeps").rglob("model.json"))
    assert len(models) == 4 and next((tmp_path / "outputs/sweeps").rglob("comparison.html"))
    run(python, "-m", "runner.predict", f"model={models[0]}", "input=pets.csv", folder=tmp_path)
    assert "14.5,dog,dog" in (tmp_path / "pets-scored.csv").read_text(encoding="utf-8")

    arguments = [python, "-m", "runner.ui", "port=0"]
    with subprocess.Popen(arguments, cwd=tmp_path, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as ui:
        try:
            base = next(link[0] for line in ui.stdout if (link := re.search(r"http://127.0.0.1:\d+", line)))
            with build_opener(ProxyHandler({})).open(base) as page:
                assert b"MLflow" in page.read()
        finally:
            ui.terminate()
