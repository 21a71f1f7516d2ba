"""Sweeps: skipping, failing, resuming, launchers and Optuna."""

import os
import shutil

import pandas as pd
import pytest
import yaml

import runner.evaluation.problem
import trees

QUICK = ("-m", "cv.folds=2", "tracking=none")


def finished(done):
    return {job["name"]: job for job in done.jobs if job["status"] == "FINISHED"}


def test_jobs_on_one_dataset_share_its_loading_and_folds(command, monkeypatch):
    loads, load = [], runner.evaluation.problem.load_dataset
    monkeypatch.setattr(
        runner.evaluation.problem, "load_dataset", lambda *args: loads.append(args[0].source) or load(*args)
    )
    done = command("algo=id3,cart", "dataset=iris,diabetes", *QUICK)
    assert done.status == 0
    assert loads == ["iris", "diabetes"]
    jobs = finished(done)
    assert list(jobs) == ["id3 iris", "cart iris", "cart diabetes"]
    folds = [pd.read_csv(jobs[name]["folder"] / "predictions.csv").fold for name in ("id3 iris", "cart iris")]
    assert folds[0].equals(folds[1])
    assert "SKIPPED  ID3 predicts classes" in done.out
    assert "3 finished, 1 skipped" in done.out
    assert len(pd.read_csv(jobs["id3 iris"]["folder"].parent / "leaderboard.csv")) == 3


def test_two_jobs_fail_and_the_third_finishes(command, uncompared, tmp_path, stored_runs):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "good.csv").write_text("x,y\n" + "a,yes\nb,no\n" * 5, encoding="utf-8")
    done = command("-m", "dataset=file", "dataset.path=absent.csv,empty.csv,good.csv")
    assert done.status == 1
    assert [job["status"] for job in done.jobs] == ["FAILED", "FAILED", "FINISHED"]
    assert [run.info.status for run in stored_runs(tmp_path)] == ["FAILED", "FAILED", "FINISHED"]
    assert all(f"FAILED  {job['reason']}\n  {job['name']}" in done.out for job in done.jobs[:2])
    assert "absent.csv" in stored_runs(tmp_path)[0].data.tags["reason"]


def test_a_sweep_with_nothing_meaningful_is_no_success(command):
    assert command("dataset=diabetes", "algo=id3,c45", *QUICK).status == 1


def test_a_key_applies_to_the_options_that_have_it(command, uncompared):
    done = command("dataset=fish", "prune=none,ccp", "prune.rule=min,1se", *QUICK)
    assert [job["swept"] for job in done.jobs] == [
        {"prune": "none"},
        {"prune": "ccp", "rule": "min"},
        {"prune": "ccp", "rule": "1se"},
    ]
    assert "Add prune=ccp" in command("prune=none,ebp", "prune.rule=1se", *QUICK).err


def test_awkward_names_survive_the_sweeper(command, uncompared, tmp_path):
    (tmp_path / "数据 (1).csv").write_text("${x},真假,c\n" + "a,p,u\nb,q,v\n" * 4, encoding="utf-8")
    folders = "hydra.sweep.subdir=job${hydra.job.num}"
    done = command(
        "dataset.path=数据 (1).csv", "dataset.target=${x},真假", "dataset.drop=[c]", folders, *QUICK
    )
    assert [(job["folder"].name, job["params"]["target"]) for job in finished(done).values()] == [
        ("job0", "${x}"),
        ("job1", "真假"),
    ]


def test_resume_runs_only_what_is_missing(command, uncompared):
    sweep = ("dataset=iris", "prune=none", *QUICK)
    before = finished(command("algo.max_depth=1,2,3", *sweep))
    command("dataset=fish", "algo=id3,cart", *QUICK)
    shutil.rmtree(before["max_depth=2 · iris cart none"]["folder"])
    (before["max_depth=3 · iris cart none"]["folder"] / "model.json").unlink()
    done = command("algo.max_depth=0,1,2,3", "resume=true", *sweep)
    assert "4 finished (1 reused)" in done.out
    after = {name: job for name, job in finished(done).items() if "iris" in name}
    assert {name for name in before if after[name]["id"] == before[name]["id"]} == {
        "max_depth=1 · iris cart none"
    }
    assert len({job["sweep"] for job in after.values()}) == 1
    assert "4 finished (4 reused)" in command("algo.max_depth=0,1,2,3", "resume=true", *sweep).out


@pytest.mark.parametrize("change", ["file", "config", "key"])
def test_changed_work_is_never_taken_for_finished(command, uncompared, tmp_path, change):
    data, option = tmp_path / "a.csv", tmp_path / "mine/algo/own.yaml"
    option.parent.mkdir(parents=True)
    option.write_text("defaults: [cart, _self_]\nmax_depth: 3\n", encoding="utf-8")
    data.write_text("x,y\n" + "a,p\nb,q\n" * 5, encoding="utf-8")
    sweep = ("-cd", "mine", "dataset.path=a.csv", "algo=own,id3", "name=study", "resume=true", *QUICK)
    command(*sweep)
    if change == "file":
        data.write_text("x,y\n" + "b,p\na,q\n" * 5, encoding="utf-8")
    if change == "config":
        option.write_text("defaults: [cart, _self_]\nmax_depth: 4\n", encoding="utf-8")
    done = command(*sweep, *(["seed=1"] if change == "key" else []))
    replaced = [job["name"] for job in done.jobs if job["status"] == "REPLACED"]
    assert replaced == (["own · a"] if change == "config" else ["own · a", "id3 · a"])
    assert len(finished(done)) == 2


@pytest.mark.parametrize(("dataset", "direction"), [("iris", "minimize"), ("diabetes", "maximize")])
def test_optuna_seeks_the_best_tree_in_either_direction(command, uncompared, dataset, direction):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    search = ["hydra/sweeper=optuna", "hydra.sweeper.n_trials=6", f"hydra.sweeper.direction={direction}"]
    done = command(f"dataset={dataset}", "prune=none", "algo.max_depth=range(1,3)", *search, *QUICK)
    assert done.status == 0
    assert sorted(job["swept"]["max_depth"] for job in done.jobs) == [1, 2]  # a repeated trial runs once
    results = yaml.safe_load(
        (done.job["folder"].parent / "optimization_results.yaml").read_text(encoding="utf-8")
    )
    assert results["best_params"] == {"algo.max_depth": 2}


def scores(jobs):
    return {job["name"]: {**job["metrics"], "fit_seconds": None} for job in jobs}


@pytest.mark.integration
def test_a_hundred_jobs_on_two_workers(shell, tmp_path_factory, stored_runs, command, uncompared):
    folder = tmp_path_factory.mktemp("hundred")
    common = ["-m", "dataset=iris", "prune=none", "cv.folds=2"]
    launcher = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
    done = shell.run(
        folder, "runner", *common, "algo.max_depth=1,2", "algo.min_samples_leaf=range(1,51)", *launcher
    )
    assert done.status == 0, done.err
    runs = stored_runs(folder)
    assert [run.info.status for run in runs] == ["FINISHED"] * 100
    assert len({run.info.run_name for run in runs}) == len(done.jobs) == 100
    assert "Warning" not in done.err
    assert len((done.out + done.err).splitlines()) < 100

    serial = command(*common, "algo.max_depth=1,2", "algo.min_samples_leaf=1,30", "tracking=none")
    assert scores(serial.jobs).items() < scores(done.jobs).items()


@pytest.mark.parametrize(
    ("n_jobs", "neighbours", "threads"), [(None, 1, 8), (None, 4, 2), (None, 16, 1), (3, 4, 3)]
)
def test_jobs_that_run_at_once_share_the_cores(monkeypatch, n_jobs, neighbours, threads):
    from runner.job.work import thread_share

    monkeypatch.setattr(trees, "thread_count", lambda n_jobs: n_jobs or 8)
    assert thread_share(n_jobs, neighbours) == threads


@pytest.mark.integration
def test_submitit_logs_to_a_server(shell, tmp_path_factory, mlflow_server, stored_runs, command, uncompared):
    pytest.importorskip("submitit")
    folder = tmp_path_factory.mktemp("submitit")
    sweep = ["-m", "dataset=wine", "algo=c45,cart", "cv.folds=3"]
    uri = mlflow_server.replace("//", "//ann:s3cret@")
    tracking = [f"tracking.uri={uri}", "tracking.experiment=cluster"]
    done = shell.run(folder, "runner", *sweep, "hydra/launcher=submitit_local", *tracking)
    assert done.status == 0, done.err
    runs = stored_runs(mlflow_server, "cluster")
    assert sorted((run.info.run_name, run.info.status) for run in runs) == [
        ("c45 · wine", "FINISHED"),
        ("cart · wine", "FINISHED"),
    ]
    assert f"{mlflow_server}/#/experiments/" in done.out
    assert not [path for path in folder.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()]
    assert scores(command(*sweep, "tracking=none").jobs) == scores(done.jobs)


def test_dropping_a_column_is_compared_on_the_same_folds(command):
    done = command("-m", "dataset=pruning_example", "dataset.drop=a,null", "prune=none", "tracking=none")
    assert "Best: drop=null (job 1, " in done.out
    assert "picking the best of these 2" in done.out


def test_optuna_searches_each_dataset_and_reports_its_score(command, uncompared):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    search = ["hydra/sweeper=optuna", "hydra.sweeper.n_trials=8", "algo.max_depth=range(0,3,2)", "prune=none"]
    done = command("dataset=iris,diabetes", *search, *QUICK)
    jobs = {(job["dataset"], job["swept"]["max_depth"]): job["metrics"] for job in done.jobs}
    assert sorted(jobs) == [("diabetes", 0), ("diabetes", 2), ("iris", 0), ("iris", 2)]
    text = (done.job["folder"].parent / "optimization_results.yaml").read_text(encoding="utf-8")
    assert yaml.safe_load(text)["searches"] == [
        {
            "dataset": name,
            "metric": metric,
            "best_params": {"algo.max_depth": 2},
            "best_value": jobs[name, 2][metric],
        }
        for name, metric in [("iris", "accuracy"), ("diabetes", "rmse")]
    ]


@pytest.mark.skipif(os.name != "posix", reason="stands in for Slurm's commands with shell scripts")
def test_a_cancelled_job_is_noticed_on_a_slurm_without_accounting(write, tmp_path, monkeypatch):
    submitit = pytest.importorskip("submitit")
    from runner.sweep.slurm import watch_queue_without_accounting

    write({"sacct": "#!/bin/sh\nexit 1", "squeue": "#!/bin/sh\necho '7_0|CANCELLED\n7_1|RUNNING'"})
    for name in ("sacct", "squeue"):
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(submitit.SlurmJob, "watcher", None)
    watch_queue_without_accounting()
    assert [submitit.SlurmJob(tmp_path, job).done() for job in ("7_0", "7_1")] == [True, False]


def test_depths_share_their_trees_and_score_as_alone(command, uncompared):
    keys = ("dataset=wine", "prune=none", "cv.folds=2", "tracking=none")
    swept = command("-m", "algo.max_depth=1,3", "criterion=gini,entropy", *keys).jobs
    assert pd.read_csv(swept[1]["folder"] / "folds.csv").fit_seconds.isna().all()
    for job in swept[:2]:
        alone = command("algo.max_depth=1", f"criterion={job['swept']['criterion']}", *keys).job
        assert [*scores([job]).values()] == [*scores([alone]).values()]


def test_the_watermelon_study_gives_the_books_figures(command, uncompared):
    done = command("experiment=worked_validation", "tracking=none")
    right = {job["params"]["prune"]: job["metrics"]["validation_accuracy"] * 7 for job in done.jobs}
    assert right == pytest.approx({"none": 3, "early": 5, "rep": 5})
    assert done.jobs[1]["metrics"]["n_leaves"] == 3
    assert "Accuracy on the 7 validation rows: 0.7143." in done.err


def test_naming_carts_pruner_changes_nothing(command, uncompared):
    auto, ccp = scores(command("dataset=wine", "prune=auto,ccp", *QUICK).jobs).values()
    assert auto == ccp
