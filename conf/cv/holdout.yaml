# One split into training and test rows
_target_: runner.evaluation.splitters.Holdout
