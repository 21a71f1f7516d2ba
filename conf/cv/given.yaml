# Your own folds: each value of cv.column is tested in turn
_target_: runner.evaluation.splitters.Given
