"""The text of --help. The options and their keys are read from the config folders, a user's included."""

import textwrap

from runner.config.compose import GROUPS, Loader
from runner.config.dataset import DatasetConfig
from runner.config.schema import AlgoConfig, CVConfig, TrackingConfig, keys_of

OPENING = """\
Train a decision tree, cross-validate it and log it to MLflow.

  python -m runner algo=cart prune=ccp
  python -m runner dataset=file dataset.path=churn.csv dataset.target=Churn algo=c45
  python -m runner dataset=diabetes prune=ccp prune.rule=1se algo.max_depth=4
  python -m runner -m dataset=iris,wine algo=id3,c45,cart prune=none,ccp

Choose an option with group=option (* is the default), and set a key with group.key=value.
"""
CLOSING = """
Other keys
  seed=0            Draws the folds and everything else that is random
  n_jobs=2          Threads for one job; by default the jobs running at once share the cores
  name=NAME         Names the run, or the sweep and its folder
  metric=roc_auc    What a sweep ranks by; by default accuracy or rmse
  resume=true       Runs only the jobs that the same sweep still lacks

Flags
  -m, --multirun          Sweep over every combination of a,b,c or range(1,9)
                          In parallel with hydra/launcher=joblib or hydra/launcher=submitit_slurm
  -cd, --config-dir DIR   Add your own options from DIR/dataset/, DIR/experiment/ and so on
  --cfg job               Show the settings and stop

Afterwards
  python -m runner.ui        Browse the runs in MLflow
  python -m runner.compare   Rebuild a sweep's leaderboard
  python -m runner.predict   Score a file with a saved model
  python -m runner.upload    Send a run's or a sweep's folder to MLflow"""
SHARED_KEYS = {"dataset": DatasetConfig, "algo": AlgoConfig, "cv": CVConfig, "tracking": TrackingConfig}


def help_text(loader: Loader) -> str:
    defaults = loader.job([]).hydra.runtime.choices
    lines = [OPENING.rstrip()]
    for group in GROUPS:
        shared = keys_of(SHARED_KEYS.get(group))
        lines += ["", group]
        for option in sorted(loader.options(group), key=lambda option: option != defaults[group]):
            text = loader.source(group, option)
            comments = [line[1:].strip() for line in text.splitlines() if line.startswith("#")]
            about = next((line for line in comments if not line.startswith("@package")), "").rstrip(".")
            own = " ".join(key for key in keys_of(loader.schema(group, option)) if key not in shared)
            label = f"  {option}{' *' * (option == defaults[group])}"
            lines.append(_entry(label, about + (f" (keys: {own})" if own else "")))
        if shared:
            lines.append(_entry("  keys of all:", " ".join(shared)))
    return "\n".join([*lines, CLOSING])


def _entry(label: str, text: str) -> str:
    return (
        textwrap.fill(
            text, 100, initial_indent=f"{label:<19} ", subsequent_indent=" " * 20, break_on_hyphens=False
        )
        or label
    )
