"""Run Weka's J48 and R's rpart on scikit-learn's bundled tables, and write their answers to answers.json.

`python -m tests.trees.peers.make` needs Debian's weka and r-cran-rpart. The tests need only its result.
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

ANSWERS = Path(__file__).with_name("answers.json")
CLASSIFICATION = ["iris", "wine", "breast_cancer", "digits", "wine_mixed", "breast_cancer_mixed"]
REGRESSION = ["diabetes", "diabetes_mixed"]
J48_OPTIONS = {"default": [], "unpruned": ["-U"], "no_raising": ["-S"]}
RPART = """
d <- read.csv("table.csv", na.strings = "", stringsAsFactors = TRUE)
fit <- rpart::rpart(y ~ ., d, control = rpart::rpart.control(cp = 0, xval = 0))
root <- fit$splits[1:(1 + fit$frame$ncompete[1]), ]
said <- if (is.factor(d$y)) as.integer(predict(fit, d, type = "class")) - 1 else predict(fit, d)
cat(sum(fit$frame$var == "<leaf>"), "\\n")
cat(rownames(root), "\\n", format(root[, "improve"], digits = 12), "\\n")
cat(if (is.factor(d$y)) said else format(mean((said - d$y)^2), digits = 12), "\\n")
"""


def table(name):
    """In a mixed table every third column is four levels, and a cell in eleven is missing."""
    X, y = getattr(datasets, "load_" + name.removesuffix("_mixed"))(return_X_y=True)
    X = pd.DataFrame(X).add_prefix("x")
    if name.endswith("_mixed"):
        for column in X.columns[::3]:
            X[column] = pd.qcut(X[column], 4, labels=list("cadb")).astype(str)
        rows, columns = np.indices(X.shape)
        X = X.mask((rows * 7 + columns * 3) % 11 == 0)
    return X, y


def training_rows(X):
    return np.arange(len(X)) % 3 > 0


def run(folder, *command):
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def j48(name, options, folder):
    """The tree of two rows in three, and its class for every row."""
    X, y = table(name)
    kinds = ["numeric" if X[column].dtype.kind == "f" else "{a,b,c,d}" for column in X]
    head = [
        "@relation table",
        *(f"@attribute {column} {kind}" for column, kind in zip(X, kinds, strict=True)),
    ]
    head += ["@attribute y {" + ",".join(map(str, np.unique(y))) + "}", "@data", ""]
    for file, rows in ("train.arff", X.assign(y=y)[training_rows(X)]), ("all.arff", X.assign(y=y)):
        (folder / file).write_text("\n".join(head) + rows.to_csv(header=False, index=False, na_rep="?"))
    weka = ["java", "-cp", "/usr/share/java/weka.jar", "weka.classifiers.trees.J48", *options]
    weka += ["-t", "train.arff"]
    tree = run(folder, *weka, "-no-cv")
    predictions = run(folder, *weka, "-T", "all.arff", "-p", "0")
    return {
        "leaves": int(re.search(r"Number of Leaves\s*:\s*(\d+)", tree)[1]) - tree.count("(0.0)"),
        "root": re.search(r"^x\d+", tree, re.MULTILINE)[0],
        "classes": "".join(re.findall(r"^\s*\d+\s+\d+:\d\s+\d+:(\d)", predictions, re.MULTILINE)),
    }


def rpart(name, folder):
    """The tree of all rows, its root's five best splits, and each row's class or their mean squared error."""
    X, y = table(name)
    X.assign(y=y if name in REGRESSION else [f"c{k}" for k in y]).to_csv(folder / "table.csv", index=False)
    leaves, columns, improvements, said = map(str.split, run(folder, "Rscript", "-e", RPART).splitlines())
    found = {"leaves": int(leaves[0]), "root": dict(zip(columns, map(float, improvements), strict=True))}
    return found | ({"mse": float(said[0])} if name in REGRESSION else {"classes": "".join(said)})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        answers = {
            "j48": {
                name: {key: j48(name, options, folder) for key, options in J48_OPTIONS.items()}
                for name in CLASSIFICATION
            },
            "rpart": {name: rpart(name, folder) for name in CLASSIFICATION + REGRESSION},
        }
    ANSWERS.write_text(json.dumps(answers, indent=1) + "\n", encoding="utf-8")
