# Leave one row out
_target_: runner.evaluation.splitters.LeaveOneOut
