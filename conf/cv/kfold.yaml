# Ten folds, stratified for classification
_target_: runner.evaluation.splitters.KFold
