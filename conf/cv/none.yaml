# Only the final fit
_target_: runner.evaluation.splitters.NoFolds
