"""The ways to read a fitted tree: in words, tables, pictures and code."""

from typing import Any

import pandas as pd

from trees.estimators.base import BaseTree


class Readable(BaseTree):
    """Each method imports what it needs when it is called, so that fitting and predicting start quickly."""

    def gain_table(self, node: int | None = None) -> pd.DataFrame:
        """Each column's best split, as the search recorded it.

        Parameters
        ----------
        node : int, optional
            One node's number. By default, every inner node.

        Returns
        -------
        DataFrame
            A row for each candidate. `missing` is where it sends missing values, `cost` how far its score
            is below the best, and `ruled_out` why it could not be chosen.

        Examples
        --------
        >>> import trees
        >>> model = trees.ID3Classifier().fit([["sun"], ["rain"]], ["go", "stay"])
        >>> model.gain_table()[["feature", "split", "gain"]].values.tolist()
        [['x0', 'rain | sun', 1.0]]
        """
        from trees.inspection.gain_table import gain_table

        return gain_table(self._tree, node, self.check_params())

    def decision_path(self, X: Any) -> pd.DataFrame:
        """Each step of each row from the root down, and which test decided it.

        Parameters
        ----------
        X : DataFrame, array or Table
            Rows, as `predict` takes them.

        Returns
        -------
        DataFrame
            A step a line: the `row` (its position in X) goes from `node` to `child`. `test` is 0 if the
            split decided, k for its k-th surrogate, and -1 for the node's rule on missing or unseen values.
            `share` is the part of the row that takes the step, which is less than 1 once C4.5 divides it.

        Examples
        --------
        >>> import trees
        >>> model = trees.ID3Classifier().fit([["sun"], ["rain"]], ["go", "stay"])
        >>> model.decision_path([["sun"]])
           row  node  child  test  share
        0    0     0      2     0    1.0
        """
        from trees.tree.routing import decision_path

        return pd.DataFrame(decision_path(self._tree, X, self.n_jobs)._asdict())

    def explain(self, X: Any) -> list[str]:
        """Each row's path through the tree, in words.

        Parameters
        ----------
        X : DataFrame, array or Table
            Rows, as `predict` takes them.

        Examples
        --------
        >>> import trees
        >>> trees.ID3Classifier().fit([["sun"], ["rain"]], ["go", "stay"]).explain([["sun"]])
        ['x0 = sun -> y = go (node 2, 1 row, probability 100%)']
        """
        from trees.inspection.explain import explain

        return explain(self._tree, X)

    def rules_for(self, X: Any) -> list[str]:
        """The rule of the node where each row, or its largest part, ends.

        Parameters
        ----------
        X : DataFrame, array or Table
            Rows, as `predict` takes them.

        Examples
        --------
        >>> import trees
        >>> trees.ID3Classifier().fit([["sun"], ["rain"]], ["go", "stay"]).rules_for([["sun"], ["fog"]])
        ['x0 = sun', 'TRUE (but x0 is unseen)']
        """
        from trees.inspection.explain import rules_for

        return rules_for(self._tree, X)

    def segments(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: Any = None,
        X_test: Any = None,
        y_test: Any = None,
        test_weight: Any = None,
        max_rules: int | None = None,
    ) -> pd.DataFrame:
        """The leaves as a ranked list, highest rate first.

        Parameters
        ----------
        X, y : optional
            The rows to count. By default the training rows, from the counts in the tree. Without y there
            are no rates.
        sample_weight : array-like, optional
            A row of weight 2 counts as two rows.
        X_test, y_test, test_weight : optional
            Other rows, counted beside those in `test_n` and `test_rate`.
        max_rules : int, optional
            Write the rules of only so many segments, from the top.

        Returns
        -------
        DataFrame
            A row for each leaf, and for each inner node at which rows stop. `rate` is the share of the
            positive class or the mean, and `rate_low` to `rate_high` its 95% interval. With three or more
            classes and no positive one, it is the share of the `class` that the leaf predicts.

        Examples
        --------
        >>> import trees
        >>> X, y = [[1], [1], [2], [2]], [0, 0, 0, 1]
        >>> trees.CARTClassifier(prune=None).fit(X, y).segments(X, y)[["rule", "n", "rate", "lift"]]
                rule    n  rate  lift
        0   x0 > 1.5  2.0   0.5   2.0
        1  x0 <= 1.5  2.0   0.0   0.0
        """
        from trees.inspection.segments import Rows, segments

        return segments(self._tree, Rows(X, y, sample_weight), Rows(X_test, y_test, test_weight), max_rules)

    def working(self, X: Any, y: Any, node: int = 0, sample_weight: Any = None) -> str:
        """A node's calculation written out, for checking by hand.

        Parameters
        ----------
        X, y, sample_weight
            The data that the model was fitted on.
        node : int, default=0
            The node's number.

        Examples
        --------
        >>> import trees
        >>> X, y = [["sun"], ["rain"]], ["go", "stay"]
        >>> trees.ID3Classifier().fit(X, y).working(X, y).splitlines()[2]
        'Entropy = -(1/2) * log2(1/2) - (1/2) * log2(1/2) = 1.000000'
        """
        from trees.inspection.working import working

        settings = self.check_params()
        sample = self._sample(settings, X, y, sample_weight)
        self._constrain(sample, settings)
        return working(self._tree, settings, sample, X, node)

    def pruning_working(self, max_steps: int = 50, max_nodes: int = 30) -> str:
        """Pruning written out: each decision on validation rows, or else each cost-complexity step.

        Parameters
        ----------
        max_steps : int, default=50
            The most steps to show.
        max_nodes : int, default=30
            The most nodes to list at one cost-complexity step.

        Examples
        --------
        >>> import trees
        >>> model = trees.ID3Classifier().fit([["sun"], ["rain"]], ["go", "stay"])
        >>> model.pruning_working().splitlines()[-2]
        '  node 0: (1/2 - 0/2) / (2 - 1) = 0.500000'
        """
        from trees.inspection.working import pruning_working

        return pruning_working(self._result, self.pruner(), max_steps, max_nodes)

    def to_dict(self, leaves: str | None = None) -> Any:
        """The tree as {"feature": {value: subtree or label}}.

        Parameters
        ----------
        leaves : {"stop", "grow"}, optional
            Put this word in place of each label. That is the form which `start` takes.

        Examples
        --------
        >>> import trees
        >>> model = trees.ID3Classifier().fit([["sun"], ["rain"]], ["go", "stay"])
        >>> model.to_dict()
        {'x0': {'rain': 'stay', 'sun': 'go'}}
        >>> model.to_dict(leaves="grow")
        {'x0': {'rain': 'grow', 'sun': 'grow'}}
        """
        from trees.export.nested import to_dict

        return to_dict(self._tree, leaves)

    def export(self, fmt: str, **options: Any) -> Any:
        """The tree in another form: text, or bytes for png and onnx.

        Parameters
        ----------
        fmt : str
            To read: "text", "rules". To look at: "svg", "png", "dot", "html". To run: "python", "sql",
            "pmml", "onnx". To edit and pass as `start`: "start", which is YAML.
        **options
            The format's own, such as `max_depth` for text, `max_leaves` for a picture or `dialect` for SQL.

        Examples
        --------
        >>> import trees
        >>> print(trees.ID3Classifier().fit([["sun"], ["rain"]], ["go", "stay"]).export("text"), end="")
        [0] y (2 rows)
        |-- [1] x0 = rain -> stay (1 row, 100%)
        `-- [2] x0 = sun -> go (1 row, 100%)
        """
        from trees.export import export

        _ = self._tree
        return export(self, fmt, **options)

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
