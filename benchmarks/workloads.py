"""What is measured. A new workload is one entry here."""

from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Data:
    """A generated table, or the one called `file` in the data folder."""

    rows: int = 0
    columns: int = 20
    classes: int = 2  # 0 is regression
    levels: int = 0  # when set, a quarter of the columns are text with this many levels
    missing: float = 0.0
    weighted: bool = False
    alternating: bool = False  # labels flip at every row, so the tree is as deep as the table is long
    file: str = ""

    def scaled(self, factor: float, sizes: tuple[str, ...] = ("rows",)) -> "Data":
        floor = {"rows": 150, "columns": 20, "levels": 20}
        scaled: dict[str, Any] = {
            name: max(floor[name], round(getattr(self, name) * factor)) for name in sizes
        }
        return self if self.file else replace(self, **scaled)


@dataclass(frozen=True)
class Work:
    """An action on a table, with the tree's settings as the command line names them."""

    data: Data
    action: str = "fit"
    algo: str = "cart"
    criterion: str = "auto"
    prune: str = "none"
    max_depth: int | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # further parameters of the estimator

    def parameters(self) -> dict[str, Any]:
        return self.settings | ({"max_depth": self.max_depth} if self.max_depth else {})


@dataclass(frozen=True)
class Race:
    """Work in the library, against these peers and an earlier release."""

    work: Work
    peers: tuple[str, ...] = ()


@dataclass(frozen=True)
class CommandRace:
    """What follows `python -m`, against an earlier release or the plain script. `{table}` is `data`."""

    command: str
    data: Data | None = None
    plain: str | None = None  # the plain script's arguments for the same job
    earlier: bool = True  # False where an earlier release may lack the feature
    before: str = ""  # an untimed command that makes what this one reads
    cold: bool = False  # with nothing compiled and no store
    fails: bool = False


@dataclass(frozen=True)
class Growth:
    """Work timed at a tenth of its size and in full."""

    work: Work
    sizes: tuple[str, ...] = ("rows",)
    through: tuple[str, ...] = ("library", "command")
    overrides: str = ""  # for the run, beyond those that `work` implies
    then: str = ""  # the command to time in place of the run, whose folder is `run`
    jobs: int = 0  # makes the run a sweep, whose jobs grow tenfold too


Workload = Race | CommandRace | Growth

FILES = ("adult", "letter", "shuttle")
EXACT, BINNED = ("sklearn", "ydf"), ("lightgbm", "xgboost")
LIBRARY, COMMAND = ("library",), ("command",)
LARGE, NUMBERS = Data(200_000), Data(200_000, classes=0)
LEVELS = Data(200_000, classes=3, levels=10_000)
LEAFY = Data(100_000, columns=5, classes=0)  # unpruned, every row becomes a leaf
EXPORTS = ("text", "rules", "dot", "svg", "png", "html", "python", "sql", "dict", "json")
RUN = "runner dataset=file dataset.path={table}"
DEPTHS = "1,2,3,4,5,6,7,8,9,10"
GRID = "{max_depth:[2,4,6,8,10],min_samples_leaf:[1,5,20,50]}"

WORKLOADS: dict[str, Workload] = {
    "fit-200k": Race(Work(LARGE), EXACT),
    "fit-1m-depth8": Race(Work(Data(1_000_000), max_depth=8), EXACT + BINNED),
    "regression-200k": Race(Work(NUMBERS), EXACT),
    "regression-1m-depth8": Race(Work(Data(1_000_000, classes=0), max_depth=8), EXACT + BINNED),
    **{f"cart-{name}": Race(Work(Data(file=name)), ("sklearn", "rpart")) for name in FILES},
    **{f"ccp-{name}": Race(Work(Data(file=name), prune="ccp"), ("rpart",)) for name in FILES},
    **{f"c45-{name}": Race(Work(Data(file=name), algo="c45", prune="ebp"), ("j48", "c50")) for name in FILES},
    "small-150": Race(Work(Data(150, columns=4, classes=3)), ("sklearn",)),
    "small-1000": Race(Work(Data(1000)), ("sklearn",)),
    "predict-one": Race(Work(Data(1000), "predict_one"), ("sklearn",)),
    "predict-1m": Race(Work(Data(1_000_000), "predict"), ("sklearn",)),
    "levels-200k": Race(Work(LEVELS)),
    "command-default": CommandRace("runner", plain=""),
    "command-200k": CommandRace(RUN, LARGE),
    "command-1m": CommandRace(RUN, Data(1_000_000)),
    "command-lookahead-20k": CommandRace(f"{RUN} algo=lookahead", Data(20_000)),
    "command-lookahead-100k": CommandRace(f"{RUN} algo=lookahead", Data(100_000)),
    "command-levels": CommandRace(f"{RUN} prune=none cv=holdout", LEVELS),
    "command-leaves": CommandRace(f"{RUN} prune=none cv=holdout", LEAFY),
    "command-sweep": CommandRace(
        f"{RUN} prune=none algo.max_depth={DEPTHS} criterion=gini,entropy -m",
        Data(20_000),
        plain=f"-m path={{table}} alphas=0 max_depth={DEPTHS} criterion=gini,entropy",
    ),
    "command-grid": CommandRace(
        f"{RUN} prune=none tune.grid={GRID}",
        Data(20_000),
        plain=f"path={{table}} alphas=0 +grid={GRID}",
        earlier=False,
    ),
    "start-first-run": CommandRace("runner", cold=True),
    "start-first-predict": CommandRace(
        "runner.predict model={run} input={table} output=scored.csv",
        Data(1000),
        before=f"{RUN} hydra.run.dir={{run}} tracking=none",
        cold=True,
    ),
    "start-help": CommandRace("runner --help"),
    "start-error": CommandRace("runner algo=nonsense", fails=True),
    "memory-fit": Growth(Work(Data(10_000_000)), through=LIBRARY),
    "memory-command": Growth(Work(Data(10_000_000), prune="auto"), through=COMMAND, overrides="cv=kfold"),
    "corner-columns": Growth(Work(Data(5000, columns=5000)), ("columns",)),
    "corner-classes": Growth(Work(Data(200_000, classes=100))),
    "corner-levels": Growth(Work(LEVELS), ("rows", "levels")),
    "corner-weights": Growth(Work(replace(LARGE, weighted=True))),
    "corner-deep": Growth(Work(Data(5000, columns=1, alternating=True))),
    "corner-lookahead": Growth(Work(Data(50_000), algo="lookahead", prune="auto")),
    **{
        f"corner-{name}-{algo}": Growth(Work(data, algo=algo))
        for name, data in (("missing", replace(LARGE, missing=0.3)), ("text", replace(LARGE, levels=12)))
        for algo in ("cart", "c45", "id3")
    },
    **{
        f"corner-criterion-{name}": Growth(Work(LARGE, criterion=name))
        for name in ("gini", "entropy", "gain_ratio")
    },
    **{
        f"corner-criterion-{name}": Growth(Work(NUMBERS, criterion=name))
        for name in ("squared_error", "absolute_error", "poisson")
    },
    **{
        f"corner-prune-{name}": Growth(Work(LARGE, prune=name))
        for name in ("pre", "ccp", "ebp", "rep", "pep", "mep")
    },
    "corner-path": Growth(Work(LEAFY, "path"), overrides="prune=ccp prune.alpha=0"),
    **{f"corner-export-{name}": Growth(Work(LEAFY, f"export_{name}"), through=LIBRARY) for name in EXPORTS},
    "corner-csv-1gb": Growth(Work(Data(2_550_000), "read", max_depth=1), overrides="cv=none"),
    "feature-segments": Growth(Work(LEAFY, "segments"), overrides="cv=none dataset.test={test}"),
    "feature-workbook": Growth(
        Work(LARGE), through=COMMAND, then="runner.evaluate model={run} input={table} output=later"
    ),
    **{
        f"feature-{name}": Growth(
            Work(LEAFY, f"export_{name}"), then=f"runner.export model={{run}} output=tree.{name}"
        )
        for name in ("pmml", "onnx")
    },
    "feature-database": Growth(Work(LARGE, "query", max_depth=1), overrides="cv=none"),
    "feature-monotonic": Growth(Work(NUMBERS, prune="auto", settings={"monotonic": {"x0": 1}})),
    "feature-cuts": Growth(Work(LARGE, prune="auto", settings={"cuts": {"x0": 0.5, "x1": [-1, 0, 1]}})),
    "feature-start": Growth(Work(LARGE, prune="auto", settings={"start": "x3"})),
    "feature-distilled": Growth(Work(Data(20_000), algo="distilled", prune="auto")),
    "feature-model-tree": Growth(Work(Data(50_000, classes=0), algo="model_tree", prune="auto")),
    "feature-comparison": Growth(
        Work(Data(5000)), through=COMMAND, overrides="cv=kfold", then="runner.compare {run}", jobs=100
    ),
}
