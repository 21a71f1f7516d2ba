"""The ways to read a fitted tree: in words, tables, pictures and code."""

from typing import Any

import pandas as pd

from trees.estimators.base import BaseTree


class Readable(BaseTree):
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

        settings = self.check_params()
        return working(self._tree, settings, self._sample(settings, X, y, sample_weight), X, node)

    def pruning_working(self, **options: Any) -> str:
        """Each cost-complexity step with every node's alpha."""
        from trees.inspection.working import pruning_working

        return pruning_working(self._result, self.pruner(), **options)

    def to_dict(self) -> Any:
        """The tree as {"feature": {value: subtree or label}}."""
        from trees.export.nested import to_dict

        return to_dict(self._tree)

    def export(self, fmt: str, **options: Any) -> Any:
        """The tree as text, rules, dot, svg, html, python or sql; png gives bytes."""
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
