# Baseline: scikit-learn's tree, unpruned
_target_: sklearn.tree.DecisionTreeClassifier
regression:
  _target_: sklearn.tree.DecisionTreeRegressor
