# Train on the past, test on what follows, by cv.column or file order
_target_: runner.evaluation.splitters.ByTime
