"""The scores that a sweep can be ranked by."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    task: str
    sign: int  # sign * score is a loss: less is better
    has_units: bool = False  # in the target's units, so only ratios compare across datasets


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", "classification", -1),
        Metric("balanced_accuracy", "balanced accuracy", "classification", -1),
        Metric("f1_macro", "macro F1", "classification", -1),
        Metric("roc_auc", "ROC AUC", "classification", -1),
        Metric("log_loss", "log loss", "classification", 1),
        Metric("rmse", "RMSE", "regression", 1, has_units=True),
        Metric("mae", "MAE", "regression", 1, has_units=True),
        Metric("r2", "R²", "regression", -1),
    )
}


def metric_for(task: str, wanted: str | None) -> Metric:
    """The wanted metric if it suits the task, otherwise the task's first."""
    suited = {name: metric for name, metric in METRICS.items() if metric.task == task}
    return suited[wanted] if wanted in suited else next(iter(suited.values()))
