"""A saved view of MLflow's runs table. Without one the table shows no parameter and no score."""

import json
from collections.abc import Mapping, Sequence

from runner.tracking.address import sweep_filter

SCORES = ("accuracy", "roc_auc", "rmse", "r2", "n_leaves", "depth", "fit_seconds")
MOST_PARAMS = 12


def view_state(sweep: str | None, params: Sequence[Mapping[str, str]], logged: set[str]) -> str:
    """The columns, order and chart for runs with these parameters and metrics, as the UI stores them."""
    if sweep:
        keys = dict.fromkeys(key for run in params for key in run if key not in ("target", "task"))
        varying = [key for key in keys if len({run[key] for run in params if key in run}) > 1][:MOST_PARAMS]
    else:
        varying = ["dataset", "algo", "prune"]
    scores = [name for name in SCORES if name in logged]
    columns = [f"params.`{key}`" for key in varying] + [f"metrics.`{name}`" for name in scores]
    state: dict[str, object] = {"searchFilter": sweep_filter(sweep), "selectedColumns": columns}
    if sweep and scores:
        everywhere = [key for key in varying if all(key in run for run in params)]
        chart = {"type": "PARALLEL", "selectedParams": everywhere, "selectedMetrics": ["n_leaves", scores[0]]}
        state |= {
            "orderByKey": f"metrics.`{scores[0]}`",
            "orderByAsc": scores[0] != "accuracy",
            "runsHiddenMode": "SHOW_ALL",
            "isAccordionReordered": True,  # keeps this section above those that the UI adds
            "compareRunSections": [{"uuid": "sweep", "name": "Sweep", "display": True, "columns": 1}],
            "compareRunCharts": [chart | {"uuid": "parallel", "metricSectionId": "sweep"}],
        }
    return json.dumps(state)
