# Rows that share a value of cv.column stay in one fold
_target_: runner.evaluation.splitters.ByGroup
