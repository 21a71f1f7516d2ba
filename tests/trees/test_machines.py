"""The library where Numba cannot cache or does not compile, and the parts of Numba that it leans on."""

import inspect
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import trees
from tests.trees.export.version_1 import make as version_1

ROOT = Path(trees.__file__).parents[1]
ENVIRONMENT = {key: value for key, value in os.environ.items() if not key.startswith(("NUMBA_", "XDG_"))}


def run(code, folder, user=None, **variables):
    """Run Python in a folder, which comes first on its path, and return what it prints."""
    command = [sys.executable, "-c", inspect.cleandoc(code)]
    done = subprocess.run(
        command, cwd=folder, env=ENVIRONMENT | variables, user=user, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def copy_library(folder):
    shutil.copytree(ROOT / "trees", folder / "trees", ignore=shutil.ignore_patterns("__pycache__"))


def test_without_the_compiler_the_trees_are_the_same():
    code = """
        import trees
        from tests.trees.export.version_1.make import table

        for model in (
            trees.CARTClassifier(prune=trees.CostComplexity(folds=2), monotonic={"debt": 1}, positive="bad"),
            trees.C45Classifier(),
            trees.CARTRegressor(variant="textbook", criterion="absolute_error", prune="rep"),
            trees.LookaheadClassifier(max_leaf_nodes=3, prune=None, effort=1),
        ):
            X, y = table(0, 60, type(model).__name__)
            print(model.fit(X, y).export("text"), model.apply(X))
    """
    compiled = []
    exec(inspect.cleandoc(code), {"print": lambda text, nodes: compiled.append(f"{text} {nodes}\n")})
    assert run(code, ROOT, NUMBA_DISABLE_JIT="1", PYTHONUTF8="1") == "".join(compiled)


def test_the_recipe_for_a_criterion_works(tmp_path):
    """As docs/developing.md gives it, for the impurity 1 - sum(p^3)."""
    copy_library(tmp_path)
    edits = [
        ("criteria.py", "\nERRORS, ", "\nCUBIC = 5"),
        (
            "criteria.py",
            '        Criterion("gini"',
            'Criterion("cubic", "classification", CUBIC, "Cubic"),\n',
        ),
        ("impurity.py", "from trees.kernels.jit", "from trees.kernels.criteria import CUBIC\n"),
        ("impurity.py", "    return count * count if", "    if scorer.criterion == CUBIC: return count**3\n"),
        (
            "impurity.py",
            "    if scorer.criterion == GINI:",
            "    if scorer.criterion == CUBIC: return a / w**2\n",
        ),
    ]
    for name, place, addition in edits:
        path = tmp_path / "trees" / "kernels" / name
        source = path.read_text(encoding="utf-8")
        assert source.count(place) == 1, place
        path.write_text(source.replace(place, addition + place), encoding="utf-8")
    code = """
        import numpy as np
        import trees
        from tests.trees import naive

        naive.cost = lambda criterion, y, w: w.sum() * (1 - ((np.bincount(y, w) / w.sum()) ** 3).sum())
        for seed, classes in (1, 2), (2, 3):
            X, y, w = naive.random_table(seed, 40, classes)
            trees.CARTClassifier(criterion="cubic", prune="ebp").fit(X, y).save("model.json")
            tree = trees.load("model.json").set_params(prune=None).fit(X, y).tree_
            print(tree.nodes["impurity"][0] - naive.cost("", y, w) / 40)
            for test in tree.candidates(0):
                print(test.gain - naive.best_score(X[test.feature.name], y, w, "", False, "learned", 0))
    """
    differences = run(code, tmp_path, NUMBA_DISABLE_JIT="1", PYTHONPATH=str(ROOT)).split()
    assert list(map(float, differences)) == pytest.approx([0] * 12, abs=1e-12)


def stranger():
    """`nobody`, if this process may become that user and they may run this Python."""
    try:
        subprocess.run([sys.executable, "-c", "import numba"], user="nobody", cwd="/", check=True)
    except (OSError, KeyError, ValueError, subprocess.CalledProcessError):
        return None
    return "nobody"


@pytest.mark.integration
def test_predicting_and_fitting_with_no_folder_to_write_to():
    code = """
        import trees

        print(trees.load("model.json").predict([[0.9, 1.5, "east"]]), trees.is_compiled())
        print(trees.ID3Classifier().fit([[1], [2]], ["a", "b"]).predict([[2]]), trees.is_compiled())
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        copy_library(folder)
        shutil.copy(version_1.FOLDER / "cart.json", folder / "model.json")
        for blocked in ("home", "trees/kernels/__pycache__"):  # no user can make a folder where a file is
            (folder / blocked).touch()
        printed = run(code, folder, stranger(), HOME=str(folder / "home"))
        assert printed.splitlines() == ["['bad'] False", "['b'] True"]
        assert not list(folder.rglob("*.nbi"))
