"""One tree from each Python tool, on two threads and with the settings that suit it best."""

from typing import Any

import numpy as np
import pandas as pd

from benchmarks.tables import Sample
from benchmarks.workloads import Work

THREADS = 2


class Learner:
    model: Any

    def __init__(self, work: Work) -> None:
        self.work, self.regression = work, not work.data.classes

    def prepare(self, train: Sample, test: Sample) -> tuple[Sample, Sample]:
        """Untimed: put the tables in a form that the tool can take."""
        return train, test

    def fit(self, sample: Sample) -> None:
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        return self.model.predict(X)

    def leaves(self) -> int:
        return int(self.model.get_n_leaves())


class Gaintree(Learner):
    def prepare(self, train: Sample, test: Sample) -> tuple[Sample, Sample]:
        """Settings name the columns."""
        if not self.work.settings:
            return train, test
        return train._replace(X=train.frame().drop(columns="y")), test._replace(
            X=test.frame().drop(columns="y")
        )

    def fit(self, sample: Sample) -> None:
        import trees

        work = self.work
        family = work.algo.upper() if work.algo in ("cart", "id3") else work.algo.title().replace("_", "")
        estimator = getattr(trees, family + ("Regressor" if self.regression else "Classifier"))
        self.model = estimator(
            criterion=work.criterion, prune=work.prune, n_jobs=THREADS, **work.parameters()
        )
        self.model.fit(sample.X, sample.y, sample_weight=sample.weight)


class ScikitLearn(Learner):
    def prepare(self, train: Sample, test: Sample) -> tuple[Sample, Sample]:
        """Text becomes level numbers, which scikit-learn fits faster than one-hot columns."""
        if isinstance(train.X, np.ndarray):
            return train, test
        both = pd.concat([train.X, test.X])
        X = both.apply(lambda column: column if column.dtype.kind in "if" else pd.factorize(column)[0])
        coded = X.to_numpy(np.float32)
        return train._replace(X=np.asfortranarray(coded[: len(train.y)])), test._replace(
            X=coded[len(train.y) :]
        )

    def fit(self, sample: Sample) -> None:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        estimator = DecisionTreeRegressor if self.regression else DecisionTreeClassifier
        self.model = estimator(max_depth=self.work.max_depth, random_state=0).fit(sample.X, sample.y)


class Ydf(Learner):
    def prepare(self, train: Sample, test: Sample) -> tuple[Sample, Sample]:
        return train._replace(X=train.frame()), test._replace(X=test.frame())

    def fit(self, sample: Sample) -> None:
        import ydf

        depth = self.work.max_depth
        self.model = ydf.CartLearner(
            label="y",
            task=ydf.Task.REGRESSION if self.regression else ydf.Task.CLASSIFICATION,
            max_depth=-1 if depth is None else depth + 1,  # YDF counts the root
            min_examples=1,
            validation_ratio=0.0,
            num_threads=THREADS,
        ).train(sample.X, verbose=0)

    def predict(self, X: Any) -> np.ndarray:
        return self.model.predict(X) if self.regression else self.model.predict_class(X).astype(int)

    def leaves(self) -> int:
        return (self.model.num_nodes() + 1) // 2


class Boosted(Learner):
    """One full step on squared error, which for two classes is a Gini tree."""

    def predict(self, X: Any) -> np.ndarray:
        value = self.value(X)
        return value if self.regression else value > 0.5

    def value(self, X: Any) -> np.ndarray:
        return self.model.predict(X)


class LightGbm(Boosted):
    def fit(self, sample: Sample) -> None:
        import lightgbm

        params = {
            "max_depth": self.work.max_depth,
            "num_leaves": 2 ** (self.work.max_depth or 16),
            "min_data_in_leaf": 1,
            "learning_rate": 1,
            "force_col_wise": True,
            "num_threads": THREADS,
            "verbose": -1,
        }
        self.model = lightgbm.train(params, lightgbm.Dataset(sample.X, sample.y), num_boost_round=1)

    def leaves(self) -> int:
        return self.model.dump_model()["tree_info"][0]["num_leaves"]


class XgBoost(Boosted):
    def fit(self, sample: Sample) -> None:
        import xgboost

        params = {
            "max_depth": self.work.max_depth,
            "eta": 1,
            "lambda": 0,
            "tree_method": "hist",
            "nthread": THREADS,
        }
        table = xgboost.QuantileDMatrix(sample.X, sample.y, nthread=THREADS)
        self.model = xgboost.train(params, table, num_boost_round=1)

    def value(self, X: Any) -> np.ndarray:
        return self.model.inplace_predict(X)

    def leaves(self) -> int:
        return self.model.get_dump()[0].count("leaf=")


LEARNERS = {
    "gaintree": Gaintree,
    "earlier": Gaintree,
    "sklearn": ScikitLearn,
    "ydf": Ydf,
    "lightgbm": LightGbm,
    "xgboost": XgBoost,
}
