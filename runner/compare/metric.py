from runner.evaluation.metrics import METRICS as METRICS
from runner.evaluation.metrics import metric_for as metric_for
