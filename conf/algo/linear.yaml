# Baseline: logistic or ridge regression, on standardised columns
_target_: sklearn.pipeline.make_pipeline
_args_:
  - _target_: sklearn.preprocessing.StandardScaler
  - _target_: sklearn.linear_model.LogisticRegression
    max_iter: 1000
regression:
  _args_:
    - _target_: sklearn.preprocessing.StandardScaler
    - _target_: sklearn.linear_model.Ridge
