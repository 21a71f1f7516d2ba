# One tree taught by an ensemble, or by any estimator in algo.teacher
_target_: trees.distilled
