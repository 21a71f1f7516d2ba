# Ten folds, drawn five times
_target_: runner.evaluation.splitters.KFold
repeats: 5
