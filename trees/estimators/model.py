"""What all the estimators share: fitting, predicting, and the ways to read a fitted tree."""

from dataclasses import replace
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from trees.data import targets
from trees.data.encoding import column_positions
from trees.data.table import Table
from trees.errors import InputError
from trees.fitting.settings import Settings, check_settings
from trees.fitting.shrinkage import choose_strength
from trees.growth.training import Training
from trees.kernels.records import Array
from trees.pruning import Pruner
from trees.pruning.cost_complexity import node_risk, unscored_path, weakest_links
from trees.threads import thread_count
from trees.tree import routing
from trees.tree.tree import Tree


class TreeModel(BaseEstimator):
    algorithm: ClassVar[str]
    task: ClassVar[str]
    categorical_features: Any
    n_jobs: int | None
    random_state: Any

    def check_params(self) -> Settings:
        """Refuse a bad parameter or combination, without data."""
        return check_settings(self.algorithm, self.task, **vars(self))

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `prune__alpha` and the like replace the pruner with a changed copy."""
        own = {key: params.pop(key) for key in list(params) if key.startswith("prune__")}
        super().set_params(**params)
        if own:
            pruner: Any = self.pruner()
            changes = {key.removeprefix("prune__"): value for key, value in own.items()}
            for key in changes:
                if pruner is None or key not in vars(pruner):
                    raise InputError(f"prune__{key} is no parameter of the pruner, which is {pruner}.")
            super().set_params(prune=replace(pruner, **changes))
        return self

    def pruner(self) -> Pruner | None:
        """The pruner in effect."""
        return self.check_params().pruner

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time_ordered: bool = False
    ) -> Self:
        """Grow and prune. Inner folds keep `groups` whole, or with `time_ordered` test on later rows."""
        training = self._prepare(X, y, sample_weight, groups, time_ordered)
        pruned, strength = training.fit(), training.settings.shrinkage
        if strength == "cv":
            strength = choose_strength(training, pruned.trials)
        self.adopt(
            replace(pruned.tree, shrinkage=float(strength)) if strength else pruned.tree,
            pruned.path,
            pruned.alpha,
        )
        self.grown_tree_: Tree | None = pruned.grown
        self.notes_: list[str] = training.notes
        return self

    def _table(self, X: Any) -> Table:
        if not isinstance(X, Table):
            return Table(X, self.categorical_features, self.n_jobs)
        for j in column_positions(self.categorical_features, X.schema.names):
            if X.schema.features[j].kind != "category":
                raise InputError("This Table is already encoded. Give categorical_features to Table(...).")
        return X

    def _prepare(self, X: Any, y: Any, sample_weight: Any, groups: Any, time_ordered: bool) -> Training:
        settings = self.check_params()
        table = self._table(X)
        rows, n_all = table.positions(), len(table.values)
        if table.rows is not None and (not len(rows) or np.bincount(rows).max() > 1):
            raise InputError(
                "A view of a Table must hold at least one row, and none twice. Use sample_weight to repeat."
            )
        y, name = targets.one_column(y, "y", len(rows)), getattr(y, "name", None)
        weight = targets.encode_weights(sample_weight, len(rows))
        classes, costs, by_class, kept = None, None, np.ones(1), None if weight is None else weight > 0
        if self.task == "regression":
            numbers, klass = targets.encode_numbers(y, settings.criterion), np.zeros(len(rows), np.uint16)
        else:
            numbers, (classes, klass) = np.empty(0), targets.encode_classes(y)
            by_class = targets.class_weights(vars(self)["class_weight"], classes, klass, weight)
            costs = targets.encode_costs(vars(self)["cost_matrix"], classes)
            if not by_class.all():
                kept = (by_class[klass] > 0) & (True if kept is None else kept)
                by_class[by_class == 0] = 1.0
        if kept is not None and not kept.any():
            raise InputError("Every row has zero weight, so there is nothing to learn from.")
        if settings.pruner and settings.pruner.counts_errors and (by_class != 1).any():
            by_class /= by_class.max()  # only the ratios may matter, so keep the total count of rows
            counted = slice(None) if kept is None else kept
            by_class /= np.average(
                by_class[klass[counted]], weights=None if weight is None else weight[counted]
            )
        if groups is not None:
            groups = pd.factorize(targets.one_column(groups, "groups", len(rows)))[0]

        def whole(values: Any) -> Any:
            """Spread what was given for a view's rows over the whole table."""
            if table.rows is None or values is None or not len(values):
                return values
            spread = np.zeros(n_all, values.dtype)
            spread[rows] = values
            return spread

        return Training(
            settings=settings,
            table=table if table.rows is None else table.whole(),
            rows=rows if kept is None else rows[kept],
            target="y" if name is None else str(name),
            y=whole(numbers),
            klass=whole(klass),
            classes=classes,
            sample_weight=whole(weight),
            class_weight=by_class,
            costs=costs,
            groups=whole(groups),
            time_ordered=bool(time_ordered),
            seed=self.random_state,
            threads=thread_count(self.n_jobs),
            single_use=table is not X and settings.shrinkage != "cv",
        )

    def adopt(self, tree: Tree, path: dict[str, Array] | None = None, alpha: float | None = None) -> Self:
        """Become the fitted model of a tree."""
        self.tree_, self.path_, self.alpha_ = tree, path, alpha
        self.grown_tree_, self.notes_ = None, []
        self.metadata_: dict[str, Any] = {}
        self.n_features_in_ = len(tree.schema.features)
        self.__dict__.pop("feature_names_in_", None)
        if tree.schema.named:
            self.feature_names_in_ = np.array(tree.schema.names, dtype=object)
        if tree.classes is not None:
            self.classes_ = tree.classes
        return self

    @property
    def _tree(self) -> Tree:
        if "tree_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.tree_

    def predict(self, X: Any) -> Array:
        return routing.predictions(self._tree, X, self.n_jobs)

    def apply(self, X: Any) -> Array:
        """The number of the node at which each row, or the largest share of it, stops."""
        return routing.main_nodes(self._tree, X, self.n_jobs)

    def get_n_leaves(self) -> int:
        return int(np.count_nonzero(self._tree.is_leaf))

    def get_depth(self) -> int:
        return len(self._tree.generations) - 1

    @property
    def shrinkage_(self) -> float:
        """The strength of shrinkage in effect; 0 for none."""
        return self._tree.shrinkage

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the impurity that the splits remove."""
        tree = self._tree
        inner = tree.nodes[~tree.is_leaf]
        tests = tree.tests[inner["test_start"]]
        removed = np.bincount(tests["feature"], tests["gain"] * inner["weight"], self.n_features_in_)
        return removed / (removed.sum() or 1.0)

    def pruning_path(self) -> pd.DataFrame:
        """The full tree, then each weakest-link step. Without ccp, the fitted tree's own, unscored."""
        tree = self._tree
        return pd.DataFrame(self.path_ or unscored_path(tree, weakest_links(tree, node_risk(tree, "error"))))

    def gain_table(self, node: int | None = None) -> pd.DataFrame:
        """Each column's best split at every inner node, or at one."""
        from trees.inspection.gain_table import gain_table

        return gain_table(self._tree, node)

    def explain(self, X: Any) -> list[str]:
        """Each row's path through the tree, in words."""
        from trees.inspection.explain import explain

        return explain(self._tree, X)

    def rules_for(self, X: Any) -> list[str]:
        """The rule of the leaf that each row reaches."""
        from trees.inspection.explain import rules_for

        return rules_for(self._tree, X)

    def working(self, X: Any, y: Any, node: int = 0, sample_weight: Any = None) -> str:
        """A node's calculation written out from the training data, for checking by hand."""
        from trees.inspection.working import working

        return working(self._fitted(), X, y, node, sample_weight)

    def pruning_working(self, **options: Any) -> str:
        """Each cost-complexity step with every node's alpha."""
        from trees.inspection.working import pruning_working

        return pruning_working(self._fitted(), **options)

    def to_dict(self) -> Any:
        """The tree as {"feature": {value: subtree or label}}."""
        from trees.export.nested import to_dict

        return to_dict(self._tree)

    def export(self, fmt: str, **options: Any) -> Any:
        """The tree as text, rules, dot, svg, html, python or sql; png gives bytes."""
        from trees.export import export

        return export(self._fitted(), fmt, **options)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, for `trees.load`."""
        from trees.io import save

        save(self._fitted(), path)

    def _fitted(self) -> Self:
        _ = self._tree
        return self

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        return state | {"grown_tree_": None} if "tree_" in state else state

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        if "tree_" not in vars(self):
            return dict(super()._repr_mimebundle_(**kwargs))
        return {"text/plain": repr(self), "image/svg+xml": self.export("svg")}

    @property
    def _repr_html_(self) -> Any:
        """scikit-learn's diagram, until there is a tree to show instead."""
        if "tree_" in vars(self):
            raise AttributeError("A fitted tree is shown as SVG.")
        return super()._repr_html_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class Classifier(ClassifierMixin, TreeModel):
    task = "classification"

    def predict_proba(self, X: Any) -> Array:
        return routing.estimates(self._tree, X, self.n_jobs)


class Regressor(RegressorMixin, TreeModel):
    task = "regression"
