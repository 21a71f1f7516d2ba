"""What is measured, and the targets. A new workload is one entry here."""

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


@dataclass(frozen=True)
class Race:
    work: Work
    targets: dict[str, float]  # peer: how many times as fast we should be


@dataclass(frozen=True)
class CommandRace:
    """A whole command against the plain script. `{table}` is the path of `data` as CSV."""

    ours: str
    plain: str
    target: float
    data: Data | None = None


@dataclass(frozen=True)
class Wait:
    """A command that must answer within `seconds`."""

    arguments: str
    seconds: float
    cold: bool = False  # with nothing compiled and no store
    fails: bool = False


@dataclass(frozen=True)
class Growth:
    """Work timed at a tenth of its size and in full."""

    work: Work
    sizes: tuple[str, ...] = ("rows",)
    command: list[str] | None = field(default_factory=list)  # further overrides; None: library only
    memory_limit: float | None = None  # peak over the size of the float64 table


Workload = Race | CommandRace | Wait | Growth

FILES = ("adult", "letter", "shuttle")
BINNED = {"lightgbm": 2.0, "xgboost": 2.0}
DEPTHS = "1,2,3,4,5,6,7,8,9,10"
LARGE, NUMBERS = Data(200_000), Data(200_000, classes=0)
LEAFY = Data(100_000, columns=5, classes=0)  # unpruned, every row becomes a leaf
EXPORTS = ("text", "rules", "dot", "svg", "png", "html", "python", "sql", "dict", "json")

WORKLOADS: dict[str, Workload] = {
    "fit-200k": Race(Work(LARGE), {"sklearn": 20, "ydf": 4}),
    "fit-1m-depth8": Race(Work(Data(1_000_000), max_depth=8), {"sklearn": 20, "ydf": 4, **BINNED}),
    "regression-200k": Race(Work(NUMBERS), {"sklearn": 15, "ydf": 4}),
    "regression-1m-depth8": Race(
        Work(Data(1_000_000, classes=0), max_depth=8), {"sklearn": 15, "ydf": 4, **BINNED}
    ),
    **{f"cart-{name}": Race(Work(Data(file=name)), {"sklearn": 4, "rpart": 4}) for name in FILES},
    **{f"ccp-{name}": Race(Work(Data(file=name), prune="ccp"), {"rpart": 4}) for name in FILES},
    **{
        f"c45-{name}": Race(Work(Data(file=name), algo="c45", prune="ebp"), {"j48": 10, "c50": 2})
        for name in FILES
    },
    "small-150": Race(Work(Data(150, columns=4, classes=3)), {"sklearn": 2}),
    "small-1000": Race(Work(Data(1000)), {"sklearn": 2}),
    "predict-one": Race(Work(Data(1000), "predict_one"), {"sklearn": 1}),
    "predict-1m": Race(Work(Data(1_000_000), "predict"), {"sklearn": 3}),
    "command-default": CommandRace("", "", 5),
    "command-sweep": CommandRace(
        f"-m dataset=file dataset.path={{table}} prune=none algo.max_depth={DEPTHS} criterion=gini,entropy",
        f"-m path={{table}} alphas=0 max_depth={DEPTHS} criterion=gini,entropy",
        4,
        Data(20_000),
    ),
    "start-first-run": Wait("", 30, cold=True),
    "start-help": Wait("--help", 1),
    "start-error": Wait("algo=nonsense", 1, fails=True),
    "memory-10m": Growth(Work(Data(10_000_000)), command=None, memory_limit=2.5),
    "corner-columns": Growth(Work(Data(5000, columns=5000)), ("columns",)),
    "corner-classes": Growth(Work(Data(200_000, classes=100))),
    "corner-levels": Growth(Work(Data(200_000, classes=3, levels=10_000)), ("rows", "levels")),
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
    "corner-path": Growth(Work(LEAFY, "path"), command=["prune=ccp", "prune.alpha=0"]),
    **{f"corner-export-{name}": Growth(Work(LEAFY, f"export_{name}"), command=None) for name in EXPORTS},
    "corner-csv-1gb": Growth(Work(Data(2_550_000), "read", max_depth=1), command=["cv=none"]),
}
