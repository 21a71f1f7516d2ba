"""From the command line to settings: values as typed, defaults, help, bad input and a user's folder."""

from dataclasses import asdict

import pytest

import trees
from runner.config.compose import Loader
from runner.config.credentials import reveal
from runner.config.overrides import as_typed
from runner.config.schema import GROUPS
from runner.config.settings import Settings
from runner.config.targets import SET_ELSEWHERE


@pytest.fixture(scope="module")
def loader():
    return Loader()


def settings(loader, *words):
    return Settings.of(loader.job([as_typed(word, sweeping=False) for word in words]))


AWKWARD = [
    *["账户是否真实", "data (1).csv", "range(km)", "a & b", "<5", 'x,"y"', "</script>", "=1+1"],
    *["${x}", "${seed}", r"\${x}", "O'Brien", "yes", "010", "1.50", "None", "NA", "true"],
    *["~", "#1", "[a", r"C:\data\new.csv", "a\\", ","],
]


@pytest.mark.parametrize("key", ["dataset.target", "dataset.path", "cv.column"])
def test_text_is_taken_as_typed(loader, key):
    group, name = key.split(".")
    read = [settings(loader, "cv=time", f"{key}={text}").values()[group][name] for text in AWKWARD]
    assert read == AWKWARD


def test_a_column_name_is_never_an_interpolation_but_a_path_may_use_the_environment(loader, monkeypatch):
    monkeypatch.setenv("DATA", "/data")
    dataset = settings(
        loader, "dataset.path=${oc.env:DATA}/a.csv", "dataset.target=${oc.env:DATA}"
    ).config.dataset
    assert (dataset.path, dataset.target) == ("/data/a.csv", "${oc.env:DATA}")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("[姓名, price ($),010]", ["姓名", "price ($)", "010"]),
        ("a,b", ["a", "b"]),
        ("['a,b',O'Brien]", ["a,b", "O'Brien"]),
        ("[]", []),
    ],
)
def test_lists_of_columns(loader, typed, meant):
    assert settings(loader, f"dataset.drop={typed}").config.dataset.drop == meant


def test_a_sweep_splits_text_at_commas():
    assert as_typed("dataset.path=甲 (1).csv,b.csv", sweeping=True) == "dataset.path='甲 (1).csv','b.csv'"
    assert as_typed("dataset.drop=[a,b],[c]", sweeping=True) == "dataset.drop=['a','b'],['c']"


def test_credentials_from_the_environment_stay_out_of_the_settings(loader, monkeypatch):
    monkeypatch.setenv("TEAM_URI", "http://ann:s3cret@127.0.0.1:1")
    found = settings(loader, "tracking.uri=${oc.env:TEAM_URI}")
    assert "s3cret" not in repr(found)
    assert "s3cret" in reveal(found.config.tracking.uri)


def test_class_weights_take_any_label(loader):
    parameters = settings(loader, "algo.class_weight={是:2, >50K: 0.5,010:1}").config.algo
    assert parameters["class_weight"] == {"是": 2, ">50K": 0.5, "010": 1}


@pytest.mark.parametrize(
    ("option", "estimator"),
    [
        ("id3", "ID3Classifier"),
        ("c45", "C45Classifier"),
        ("cart", "CARTClassifier"),
        ("lookahead", "LookaheadClassifier"),
    ],
)
def test_every_estimator_parameter_is_a_key_with_the_same_default(loader, option, estimator):
    defaults = getattr(trees, estimator)().get_params()
    found = settings(loader, f"algo={option}")
    assert found.estimator("classification").get_params() == defaults
    keys = {key: value for key, value in defaults.items() if key not in SET_ELSEWHERE}
    assert found.config.algo == {"_target_": f"trees.{option}"} | keys


@pytest.mark.parametrize(
    ("option", "pruner"), [("ccp", "CostComplexity"), ("ebp", "ErrorBased"), ("rep", "ReducedError")]
)
def test_every_pruner_parameter_is_a_key_with_the_same_default(loader, option, pruner):
    defaults = asdict(getattr(trees, pruner)())
    assert settings(loader, f"prune={option}").config.prune == {"_target_": f"trees.{pruner}"} | defaults


def test_help_teaches_every_option(command, loader):
    done = command("--help")
    assert done.status == 0
    assert "python -m runner algo=cart prune=ccp" in done.out
    assert "(keys: confidence=0.25 raising=true)" in " ".join(done.out.split())
    for group in GROUPS:
        section = done.out.split(f"\n{group}\n")[1].split("\n\n")[0]
        assert all(f"  {option} " in section for option in loader.options.names(group))


@pytest.mark.parametrize("argv", [["--help"], ["algo.max_depth=-1"], ["-m", "algo=id3,cart", "cv.folds=1"]])
def test_help_and_config_errors_load_no_heavy_library(shell, tmp_path, argv):
    done = shell.run(tmp_path, "runner", *argv, PYTHONPROFILEIMPORTTIME="1")
    loaded = {line.split("|")[-1].strip() for line in done.err.splitlines()}
    assert "hydra" in loaded
    assert not loaded & {"pandas", "numba", "sklearn", "mlflow"}


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("algo=c50", "c45, c45_textbook, cart"),
        ("-m algo=id3,c50", "Unknown algo 'c50'"),
        ("algo.max_depht=3", "Did you mean algo.max_depth?"),
        ("max_depth=3", "Did you mean algo.max_depth?"),
        ("+algo.depth=3", "Unknown key 'algo.depth'"),
        ("prune.rule=1se", "Add prune=ccp"),
        ("algo.max_depth=deep", "algo.max_depth"),
        ("algo.max_depth=-1", "at least 0"),
        ("-m algo=id3,cart algo.max_depth=-1", "at least 0"),
        ("-m algo.max_depth=3,deep", "algo.max_depth"),
        ("prune=ccp prune.rule=2se", "min, 1se"),
        ("cv.folds=1", "at least 2"),
        ("cv=group", "needs cv.column"),
        ("cv=holdout cv.test_size=1", "between 0 and 1"),
        ("seed=-1", "seed"),
        ("algo=id3,cart", "Add -m"),
        ("-m seed=range(0)", "no value"),
        ("cart", "key=value"),
        ("--fast", "--help"),
        ("resume=true", "sweep"),
        ("-m tracking.uri=a.db tracking=none,mlflow", "one value"),
        ("-cd nowhere", "does not exist"),
        ("dataset=file", "dataset.path"),
        ("dataset=mine.csv", "dataset.path=mine.csv"),
        ("dataset.path=absent.csv", "absent.csv"),
        ("-m algo=id3,cart dataset.path=absent.csv", "absent.csv"),
        ("dataset=iris dataset.target=price", "price"),
        ("dataset=diabetes algo=id3", "numeric"),
        ("dataset=diabetes criterion=gini", "squared_error"),
        ("dataset=iris algo.class_weight={rose:2}", "setosa"),
        ("dataset=iris algo.cost_matrix=[[0,1],[1,0]]", "each class"),
        ("dataset=iris algo.cost_matrix=[[0,1,1],[1,0,1],[1,-1,0]]", "cost_matrix"),
    ],
)
def test_bad_input_gets_a_short_message_and_leaves_nothing(command, typed, message):
    done = command(*typed.split(), *(["tracking=none"] if "-1,0]" in typed else []))
    assert done.status == 2
    error = done.err[done.err.index("Error: ") :]
    assert message in error
    assert len(error) < 450
    assert not [path for path in done.folder.rglob("*") if path.is_file()]


def test_cfg_shows_the_settings_without_running(command):
    done = command("prune=ccp", "prune.rule=1se", "--cfg", "job")
    assert "rule: 1se" in done.out
    assert not done.jobs


def test_a_users_folder_adds_and_replaces_options(command, write, tmp_path):
    files = {
        "pets.csv": "size,kind,note\n"
        + "".join(f"{i},{'cat' if i < 9 else 'dog'},x\n" for i in range(20, 0, -1)),
        "mine/dataset/pets.yaml": "# My pets\npath: pets.csv\ntarget: kind\nkeep: [size]\n",
        "mine/algo/stump.yaml": "defaults: [cart, _self_]\nmax_depth: 1\n",
        "mine/cv/kfold.yaml": "defaults: [/schema/cv@_here_, _self_]\nname: kfold\nfolds: 2\n",
        "mine/experiment/small.yaml": "# @package _global_\n"
        "defaults:\n- override /dataset: pets\n- override /algo: stump\n",
    }
    write(files)
    job = command("-cd", "mine", "+experiment=small", "tracking=none").job
    assert job["name"] == "pets stump"
    assert (job["params"]["folds"], job["params"]["max_depth"], job["params"]["target"]) == (2, 1, "kind")
    assert "My pets" in command("-cd", "mine", "--help").out

    (tmp_path / "mine/dataset/pets.yaml").write_text("taget: kind\n", encoding="utf-8")
    done = command("-cd", "mine", "dataset=pets")
    assert done.status == 2
    assert "dataset/pets" in done.err
    assert "taget" in done.err


@pytest.mark.parametrize("sweeping", [False, True])
@pytest.mark.parametrize(
    ("key", "typed", "meant"),
    [
        (
            "dataset.ordered",
            "{等级:[低,中],age:[<18,010,1.50]}",
            {"等级": ["低", "中"], "age": ["<18", "010", "1.50"]},
        ),
        ("dataset.ordered", "{x:[(0,5],'[5,9)',yes]}", {"x": ["(0,5]", "[5,9)", "yes"]}),
        ("+note", "{月 收入: -1, ${x}: [0.5, null]}", {"月 收入": -1, "${x}": [0.5, None]}),
        (
            "+note",
            "{price ($):{<= 2.5:grow,> 2.5:{'a,b':'${y}'}}}",
            {"price ($)": {"<= 2.5": "grow", "> 2.5": {"a,b": "${y}"}}},
        ),
        ("+note", '{c:{in ["a", "b"]:stop,12:30:grow}}', {"c": {'in ["a", "b"]': "stop", "12:30": "grow"}}),
        ("dataset.query", "SELECT a, 'b' AS \"c\"\nFROM t WHERE x = '${y}'", None),
    ],
)
def test_dicts_and_queries_are_taken_as_typed(loader, sweeping, key, typed, meant):
    found = Settings.of(loader.job([as_typed(f"{key}={typed}", sweeping)])).values()
    for name in key.lstrip("+").split("."):
        found = found[name]
    assert found == (meant or typed)


@pytest.mark.parametrize(
    "uri", ["pg://ann:s3cret@h/db", "pg://ann:s3 c,r@t/?@h/db", "pg://h/db?user=ann@x&password=s3cret"]
)
def test_an_address_is_shown_without_its_credentials(command, uri):
    assert "uri: pg://h/db\n" in command(f"dataset.uri={uri}", "--cfg", "job").out
    assert reveal("pg://h/db") == uri


def test_a_tree_is_steered_from_the_command_line_and_from_files(command, write, tmp_path):
    rows = [f"{20 + i},{'低中高'[i % 3]},{'坏' if i % 3 == 2 or i > 33 else '好'}\n" for i in range(40)]
    write({"a.csv": "年 龄,等级,y\n" + "".join(rows[::-1] + rows)})
    keys = [
        "dataset.path=a.csv",
        "dataset.positive=坏",
        "dataset.ordered={等级:[低,中,高]}",
        "algo.cuts={年 龄:5}",
    ]
    keys += [
        "algo.monotonic={等级:1}",
        "algo.threshold=0.3",
        "prune=none",
        "cv=none",
        "tracking=none",
    ]
    command(*keys, "algo.start={年 龄:{<= 30:stop,> 30:grow}}", "hydra.run.dir=r")
    tree = trees.load(tmp_path / "r/model.json").to_dict()
    assert list(tree["年 龄"]) == ["<= 30", "> 30"]
    assert "等级 <= 中" in (tmp_path / "r/tree.txt").read_text(encoding="utf-8")
    for again in ([*keys, "algo.start=r/start.yaml"], ["-cp", "r/.hydra"]):
        model = trees.load(command(*again).job["folder"] / "model.json")
        assert (model.to_dict(), model.threshold_) == (tree, 0.3)
    assert "overwritten" in command(*keys, "algo.start=r/start.yaml", "hydra.run.dir=r").err
