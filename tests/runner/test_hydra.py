"""Hydra's habits, and the insides of Hydra that they rest on."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
import yaml
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.types import HydraContext

import trees
from runner.config import hydra_insides
from runner.config.compose import Loader
from runner.config.options import CONF

QUICK = ("tracking=none", "cv.folds=2")
CALLBACK = """
import os
from hydra.experimental.callback import Callback

class Diary(Callback):
    seen = []
    def __getattribute__(self, name):
        if name.startswith("on_"):
            Diary.seen.append((name, os.path.basename(os.getcwd())))
        return super().__getattribute__(name)
"""


def outcome(job):
    return job["name"], job["params"], job["fingerprint"], job["metrics"]["accuracy"]


def test_a_run_repeats_from_its_saved_config(command, write):
    write({"a.csv": "${x},1e3,y\n" + "a,1,p\nb,2,q\nb,3,p\n" * 4})
    keys = ["dataset.path=a.csv", "dataset.keep=${x},1e3", "algo=c45_textbook", "prune=pep", "+note=hello"]
    first = command(*keys, "hydra.run.dir=r", *QUICK).job
    again = command("--config-path", "r/.hydra", "--config-name", "config").job
    assert again["folder"].parent.name == "runs"
    assert outcome(again) == outcome(first)
    assert again["params"]["note"] == "hello"
    changed = yaml.safe_load(command("-cp", "r/.hydra", "algo=id3", "seed=3", "--cfg", "job").out)
    assert (changed["algo"]["_target_"], changed["seed"], changed["cv"]["folds"]) == ("trees.id3", 3, 2)


@pytest.mark.parametrize(
    "primary",
    [
        "defaults: [config, {override algo: c45}, _self_]\nseed: 7\n",
        "defaults: [{algo: c45}, _self_]\nseed: 7\n",
        "algo: {name: c45}\ncv: {name: loo, folds: 10, repeats: 1}\nseed: 7\n",
    ],
)
def test_a_primary_config_of_ones_own(command, write, primary):
    write({"mine/study.yaml": primary})
    shown = yaml.safe_load(command("-cp", "mine", "-cn", "study", "algo.max_depth=2", "--cfg", "job").out)
    assert (shown["algo"]["_target_"], shown["algo"]["max_depth"], shown["seed"]) == ("trees.c45", 2, 7)


def test_callbacks_and_chdir_in_a_single_run(command, write, tmp_path):
    write({"diary.py": CALLBACK, "a.csv": "x,y\n" + "a,p\nb,q\n" * 4})
    hydra = ["+hydra.callbacks.diary._target_=diary.Diary", "hydra.job.chdir=true", "hydra.run.dir=r"]
    assert command("dataset.path=a.csv", *hydra, *QUICK).job["folder"] == tmp_path / "r"
    here = tmp_path.name
    events = [("on_run_start", here), ("on_job_start", "r"), ("on_job_end", "r"), ("on_run_end", here)]
    assert sys.modules["diary"].Diary.seen == events


def test_a_sweep_with_chdir_and_keys_of_ones_own(command, uncompared, write):
    write({"a.csv": "x,y\n" + "a,p\nb,q\n" * 4, "b.csv": "x,y\n" + "a,q\nb,p\n" * 4})
    keys = ["dataset.path=*.csv", "+deep=1", "algo.max_depth=${deep}", "hydra.job.chdir=true"]
    done = command(*keys, *QUICK)
    assert [(job["name"], job["status"], job["params"]["max_depth"]) for job in done.jobs] == [
        ("a · cart", "FINISHED", 1),
        ("b · cart", "FINISHED", 1),
    ]
    assert "No file matches" in command("dataset.path=*.tsv").err


def test_cfg_resolves_hydras_own_config(command):
    shown = yaml.safe_load(command("name=mine", "--cfg", "hydra", "--resolve").out)
    assert (list(shown), shown["hydra"]["sweep"]["dir"]) == (["hydra"], "outputs/sweeps/mine")
    assert command("--cfg", "job", "-p", "algo.min_samples_split").out == "2\n"


def test_completion_in_bash(command):
    script = command("-sc", "install=bash").out
    lines = ["algo=c4", "prune=ccp prune.ru", "tu"]
    ask = 'COMP_LINE="{0} -m runner {1}"; COMP_POINT=${{#COMP_LINE}}; _gaintree; echo "${{COMPREPLY[*]}}"\n'
    script += "".join(ask.format(sys.executable, line) for line in lines)
    done = subprocess.run(["bash", "-c", script], cwd=CONF.parent, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["c45 c45_textbook", "prune.rule=", "tune."]


def test_the_search_path_puts_a_users_folder_before_ours(tmp_path):
    providers = [entry.provider for entry in hydra_insides.search_path(CONF, [tmp_path]).get_path()]
    assert providers.index("command-line") == providers.index("main") - 1


def test_targets_and_results_are_reached_in_silence(capsys):
    assert hydra_insides.locate("trees.cart") is trees.cart
    assert hydra_insides.completed(3).return_value == 3
    failed = JobReturn(status=JobStatus.FAILED)
    failed.return_value = error = ValueError()
    assert hydra_insides.outcome_of(failed) is error
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("sweeper", ["basic", "optuna"])
def test_a_sweeper_takes_another_launcher(tmp_path, sweeper):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    loader, launched = Loader(), []
    config = loader.job([f"hydra/sweeper={sweeper}", "hydra/launcher=joblib", f"hydra.sweep.dir={tmp_path}"])
    context = HydraContext(loader, hydra_insides.Callbacks(config))
    made = Plugins.instance().instantiate_sweeper(config=config, hydra_context=context, task_function=print)
    hydra_insides.set_joblib_options(hydra_insides.launcher_of(made), verbose=7)
    assert hydra_insides.launcher_of(made).joblib["verbose"] == 7

    def launch(batch, initial_job_idx):
        launched.extend(map(tuple, batch))
        return [hydra_insides.completed(0.0) for _ in batch]

    hydra_insides.replace_launcher(made, SimpleNamespace(launch=launch))
    made.sweep(["unheard_of=1"])  # which the sweeper's own validation would refuse
    assert set(launched) == {("unheard_of=1",)}


@pytest.mark.parametrize("name", ["a.csv", "*.csv"])
def test_a_datasets_file_may_use_hydras_resolver(command, uncompared, write, name):
    write(
        {"a.csv": "x,y\n" + "a,p\nb,q\n" * 4, "mine/dataset/own.yaml": f"path: ${{hydra:runtime.cwd}}/{name}"}
    )
    assert command("-cd", "mine", "dataset=own", *QUICK).job["metrics"]["n_rows"] == 8


def test_only_one_module_imports_hydras_insides():
    sources = (CONF.parent / "runner").rglob("*.py")
    assert [path.name for path in sources if b"hydra._internal" in path.read_bytes()] == ["hydra_insides.py"]
