# Baseline: scikit-learn's gradient boosting, on histograms
_target_: sklearn.ensemble.HistGradientBoostingClassifier
regression:
  _target_: sklearn.ensemble.HistGradientBoostingRegressor
