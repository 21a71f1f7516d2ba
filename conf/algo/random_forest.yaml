# Baseline: scikit-learn's random forest
_target_: sklearn.ensemble.RandomForestClassifier
regression:
  _target_: sklearn.ensemble.RandomForestRegressor
