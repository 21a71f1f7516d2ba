"""The text of --help. The options and their keys are read from the config folders, a user's included."""

import textwrap
from typing import Any

from runner.config.compose import Loader
from runner.config.schema import GROUPS, PARTS
from runner.config.targets import is_ours
from runner.record import text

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
  metric=roc_auc    What sweeps and tuning go by: ours or a scikit-learn scorer; by default accuracy or rmse
  tune.grid={max_depth:[2,3,5]}   Tries these inside each training fold, on tune.folds inner folds
  resume=true       Runs only the jobs that the same sweep still lacks

Flags
  -m, --multirun          Sweep over every combination of a,b,c or range(1,9)
                          In parallel with hydra/launcher=joblib or hydra/launcher=submitit_slurm
  -cd, --config-dir DIR   Add your own options from DIR/dataset/, DIR/algo/ and so on
  -cp, --config-path DIR  Start from DIR/config.yaml; a run's .hydra folder repeats that run
  -cn, --config-name NAME Start from NAME.yaml instead
  --cfg job               Show the settings and stop
  -sc install=bash        Print the script for tab completion; also zsh and fish

Afterwards
  python -m runner.ui        Browse the runs in MLflow
  python -m runner.compare   Rebuild a sweep's leaderboard
  python -m runner.predict   Score a file with a saved model
  python -m runner.evaluate  Check a saved model on new rows
  python -m runner.export    Write a saved model as SQL, PMML, ONNX and more
  python -m runner.upload    Send a run's or a sweep's folder to MLflow"""


def help_text(loader: Loader) -> str:
    config, options = loader.job([]), loader.options
    lines = [OPENING.rstrip()]
    for group in GROUPS:
        default = config.hydra.runtime.choices.get(group)
        names = sorted(options.names(group), key=lambda option: option != default)
        keys = {option: options.keys(group, option) if group in PARTS else {} for option in names}
        shared = _shared([keys[option] for option in names if is_ours(options.target(group, option))])
        lines += ["", group]
        for option in names:
            ours = is_ours(options.target(group, option))
            own = {key: value for key, value in keys[option].items() if not (ours and key in shared)}
            about = options.about(group, option) + (f" (keys: {_pairs(own)})" if own else "")
            lines.append(_entry(f"  {option}{' *' * (option == default)}", about))
        if shared:
            lines.append(_entry("  keys of trees:", _pairs(shared)))
        if group in ("dataset", "tracking"):
            settable = [str(key) for key in config[group] if key not in ("source", "enabled")]
            lines.append(_entry("  keys of all:", " ".join(settable)))
    return "\n".join([*lines, CLOSING])


def _shared(options: list[dict[str, Any]]) -> dict[str, Any]:
    """The keys that all the options have, with the same value."""
    first = options[0].items() if options else ()
    return {key: value for key, value in first if all((key, value) in other.items() for other in options)}


def _pairs(keys: dict[str, Any]) -> str:
    return " ".join(f"{key}={text(value)}" for key, value in keys.items())


def _entry(label: str, words: str) -> str:
    return (
        textwrap.fill(
            words, 100, initial_indent=f"{label:<19} ", subsequent_indent=" " * 20, break_on_hyphens=False
        )
        or label
    )
