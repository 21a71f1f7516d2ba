import numpy as np
import pandas as pd
import pytest

from runner.compare import compare_sweep
from runner.compare.__main__ import main
from runner.compare.canvas import MARKERS, Plot
from runner.compare.plots import sweep_plot
from runner.evaluation.metrics import METRICS
from trees import PALETTE, InputError

SPREAD = np.array([-0.02, 0.01, 0.0, 0.02, -0.01])
NAME = "=账户 </script><b>$x$ [red]"


def test_tasks_are_ranked_apart(sweep, capsys):
    for dataset, task in zip("abcd", ["classification", "regression"] * 2, strict=True):
        sweep.add(0.8 + SPREAD, dataset=dataset, task=task, algo="high")
        sweep.add(0.6 - SPREAD, dataset=dataset, task=task, algo="low")
    files = compare_sweep(sweep.folder)
    assert sorted(files) == sorted(path for path in sweep.folder.iterdir() if path.is_file())

    board = pd.read_csv(sweep.folder / "leaderboard.csv")
    winners = board[board["best"]].set_index("dataset")["algo"].to_dict()
    assert winners == {"a": "high", "c": "high", "b": "low", "d": "low"}
    ranks = pd.read_csv(sweep.folder / "ranks.csv")
    assert ranks[["task", "configuration", "mean_rank", "n_datasets"]][ranks["best"]].to_numpy().tolist() == [
        ["classification", "algo=high", 1, 2],
        ["regression", "algo=low", 1, 2],
    ]
    assert capsys.readouterr().out.count("2 datasets are too few") == 2


def test_names_stay_text_everywhere(sweep, page, capsys):
    for depth in (1, 3, None):
        sweep.add(0.9 - 0.2 / (depth or 9) + SPREAD, dataset=NAME, max_depth=depth, leaves=2 ** (depth or 6))
    sweep.add(status="FAILED", dataset=NAME, max_depth=0)
    sweep.add(1 + 0 * SPREAD, status="REPLACED", dataset=NAME, max_depth=7)
    (sweep.folder / "2/report.html").touch()
    compare_sweep(sweep.folder)
    assert NAME in capsys.readouterr().out
    board = pd.read_csv(sweep.folder / "leaderboard.csv", encoding="utf-8-sig")
    assert board["dataset"].tolist() == [f"'{NAME}"] * 3

    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto((sweep.folder / "comparison.html").as_uri())
    assert page.locator("h2").first.inner_text() == f"{NAME}: accuracy over 5 folds"
    assert page.locator("tr.chosen a").first.get_attribute("href") == "2/report.html"
    assert "it <broke>" in page.locator("table").last.inner_text()
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 300)") == [True, True]
    assert [url for url in requested if not url.startswith("data:")] == [page.url]


def test_trees_stand_side_by_side_with_ties_and_the_baseline(sweep, page):
    jobs = {"a": (0.9, 400), "twin": (0.9, 400), "tie": (0.9, 2000), "c": (0.8, 500), "d": (0.7, 600)}
    for number, (algo, (score, width)) in enumerate(jobs.items()):
        sweep.add(score + SPREAD, algo=algo, leaves=width // 100)
        picture = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="300"/>'
        (sweep.folder / str(number) / "tree.svg").write_text(picture, encoding="utf-8")
    sweep.add(0.85 + SPREAD, algo="forest", leaves=None)
    compare_sweep(sweep.folder)
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto((sweep.folder / "comparison.html").as_uri())
    assert "Baseline: ignoring every column scores accuracy 0.5000." in page.locator("ul").inner_text()
    assert page.locator("td:last-child").all_inner_texts() == ["best", "tie", "tie", "baseline", "", ""]

    cards = page.locator(".trees figure:visible")
    assert [text.splitlines() for text in cards.locator("figcaption").all_inner_texts()] == [
        [
            "algo=a accuracy 0.9000, 4 leaves best",
            "algo=twin accuracy 0.9000, 4 leaves tie",
            "2 configurations give this same tree.",
        ],
        ["algo=tie accuracy 0.9000, 20 leaves tie"],
        ["algo=c accuracy 0.8000, 5 leaves"],
    ]
    assert len({card.bounding_box()["y"] for card in cards.all()}) == 1
    cards.nth(1).get_by_role("button").click()
    assert cards.nth(1).locator("img").bounding_box()["width"] == 2000
    assert page.evaluate("document.documentElement.scrollWidth") == 1280
    page.get_by_role("checkbox").last.check()
    assert cards.last.inner_text().startswith("algo=d")


def test_a_swept_number_is_plotted_in_order_with_zero_and_null_apart(sweep):
    for algo, lift in (("a", 0), ("b", 0.1)):
        for alpha, score in ((None, 0.7), (0.1, 0.8), (0, 0.5), (0.001, 0.6)):
            sweep.add(score + lift + SPREAD, algo=algo, alpha=alpha)
    plot = sweep_plot(sweep.boards()[0].table, "alpha", ["algo"], METRICS["accuracy"])
    at = {label: tick for tick, label in plot.x.ticks.items()}
    assert plot.x.log
    assert plot.x.low < at["0"] < at["0.001"] < at["0.1"] < at["null"] < plot.x.high
    assert [name for _, _, name in plot.legend] == ["algo=a", "algo=b"]
    expected = Plot(plot.x, plot.y)
    expected.line([at["0"], 0.001, 0.1], [0.5, 0.6, 0.8], PALETTE[0])
    expected.markers(at["null"], 0.8, MARKERS[1], PALETTE[1])
    assert set(expected.marks) < set(plot.marks)


def test_a_long_leaderboard_is_cut_in_the_terminal_but_keeps_the_smallest(sweep, capsys):
    for i in range(15):
        sweep.add(0.8 + SPREAD, algo=f"a{i}")
    sweep.add(0.79 - SPREAD, algo="tiny", leaves=2)
    compare_sweep(sweep.folder)
    lines = capsys.readouterr().out.splitlines()
    assert any(line.startswith("algo=tiny") and "smallest" in line for line in lines)
    assert any("and 3 more" in line for line in lines)
    assert len(pd.read_csv(sweep.folder / "leaderboard.csv")) == 16


def test_nothing_is_written_when_no_job_finished(sweep):
    sweep.add(status="FAILED")
    assert compare_sweep(sweep.folder) == []
    with pytest.raises(InputError, match="nothing to compare"):
        main([str(sweep.folder)])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "There is no sweep"),
        (["sweep", "metric=acuracy"], "Did you mean accuracy"),
        (["sweep", "metric=rmse"], "rmse is for regression"),
    ],
)
def test_bad_options_are_explained(sweep, monkeypatch, arguments, message):
    sweep.add(0.8 + SPREAD)
    monkeypatch.chdir(sweep.folder.parent)
    with pytest.raises(InputError, match=message):
        main(arguments)
