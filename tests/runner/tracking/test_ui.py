"""MLflow's own UI, started by `runner.ui`, in a real browser at a laptop's width."""

import getpass
import re
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.datasets import load_breast_cancer

from runner import predict

pytestmark = pytest.mark.integration

# The strokes of the chart's last drawing. It draws one for each run, on a canvas.
COUNT_LINES = """
const pen = CanvasRenderingContext2D.prototype, { stroke, clearRect } = pen;
pen.stroke = function () { this.canvas.lines++; stroke.call(this); };
pen.clearRect = function (...box) { this.canvas.lines = 0; clearRect.apply(this, box); };
"""


@dataclass
class Served:
    folder: Path
    links: dict[str, str]  # by the heading that runner.ui printed
    printed: dict[str, str]  # by each sweep's command

    def link(self, study):
        return next(link for heading, link in self.links.items() if study in heading)

    def leaderboard(self, study):
        (path,) = self.folder.glob(f"outputs/sweeps/{study}*/leaderboard.csv")
        return pd.read_csv(path)


@pytest.fixture(scope="module")
def served(shell, tmp_path_factory, unpack_released):
    """Two studies, added to a store that an earlier version wrote in another folder."""
    folder = unpack_released(tmp_path_factory.mktemp("ui")).parent
    studies = {
        "depth": ["metric=log_loss", "algo.max_depth=8,1,2,null"],
        "pruners": ["prune=none,pre,ccp,rep"],
    }
    printed = {
        study: shell.run(folder, "runner", f"experiment={study}", "cv.folds=3", *more).out
        for study, more in studies.items()
    }
    server = shell.start(folder, "runner.ui", "port=0")
    lines = [line.strip() for line in takewhile(lambda line: "Ctrl-C" not in line, server.stdout)]
    yield Served(folder, dict(zip(lines[::2], lines[1::2], strict=True)), printed)
    server.terminate()
    done = shell.finish(server)
    assert (done.status, done.err.count("\n")) == (0, 1)


@pytest.fixture
def laptop(page):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.set_default_timeout(120_000)
    expect.set_options(timeout=120_000)
    return page


def column(page, name):
    """Its cells, from the top."""
    cells = page.locator(f'.ag-row [col-id="{name}"]')
    expect(cells.first).to_be_visible()
    return [cell.inner_text() for cell in sorted(cells.all(), key=lambda cell: cell.bounding_box()["y"])]


def follow(page, name):
    """The tab that a link opens."""
    with page.expect_popup() as opened:
        page.get_by_role("link", name=name, exact=True).first.click()
    opened.value.set_default_timeout(120_000)
    return opened.value


def test_a_sweep_opens_as_its_leaderboard_and_stays_so(served, laptop):
    board, link = served.leaderboard("depth"), served.link("(depth")
    assert link.partition("#")[2] in served.printed["depth"]
    laptop.goto(link)

    def scores():
        return [float(cell) for cell in column(laptop, "metrics.`log_loss`")]

    assert scores() == pytest.approx(board["score"].tolist())
    assert column(laptop, "tags.`verdict`")[0].startswith("best")
    assert sum("smallest" in cell for cell in column(laptop, "tags.`verdict`")) == 1
    name = laptop.get_by_role("link", name="max_depth=null")
    shown = name.evaluate(
        """link => {
            const words = document.createRange();
            const text = document.createTreeWalker(link, NodeFilter.SHOW_TEXT).nextNode();
            words.setStart(text, 0), words.setEnd(text, "max_depth=null".length);
            const cell = link.closest(".ag-cell").getBoundingClientRect();
            return words.getBoundingClientRect().right + 12 < cell.right;
        }"""
    )
    assert shown

    name.click()
    expect(laptop.get_by_role("link", name=getpass.getuser(), exact=True)).to_be_visible()
    laptop.go_back()
    assert scores() == pytest.approx(board["score"].tolist())
    last = laptop.locator('.ag-row[row-index="3"] [col-id="tags.`verdict`"]')
    laptop.get_by_role("columnheader", name="log_loss").last.click()
    expect(last).to_contain_text("best")
    laptop.reload()
    expect(last).to_contain_text("best")
    assert scores() == pytest.approx(board["score"].tolist()[::-1])
    assert sorted(column(laptop, "params.`max_depth`")) == ["1", "2", "8", "null"]


@pytest.mark.parametrize(
    ("study", "axes"),
    [
        ("pruners", ["prune", "n_leaves_mean", "accuracy"]),
        ("(depth", ["swept/max_depth", "n_leaves_mean", "log_loss"]),
    ],
)
def test_the_chart_has_a_line_for_every_run_on_the_swept_keys(served, laptop, study, axes):
    laptop.add_init_script(COUNT_LINES)
    laptop.goto(served.link(study) + "&compareRunsMode=CHART")
    expect(laptop.locator(".parcoords .label")).to_have_text(axes)
    laptop.wait_for_function("document.querySelector('.parcoords canvas.foreground').lines === 4")


def test_sweeps_are_listed_by_what_they_vary_and_old_runs_open(served, laptop):
    headings = [re.sub(r"_\d{4}-[\w-]+", "", heading) for heading in served.links]
    assert headings == [
        "All runs:",
        "Sweep max_depth (released):",
        "Sweep max_depth (depth):",
        "Sweep pruners:",
    ]
    laptop.goto(served.link("All runs"))
    laptop.get_by_role("button", name="All runs").click()
    for heading in list(served.links)[1:]:
        expect(laptop.get_by_role("menu")).to_contain_text(heading.removeprefix("Sweep ").removesuffix(":"))
    laptop.get_by_text("max_depth (released)").click()
    expect(laptop.get_by_text("2 matching runs")).to_be_visible()
    laptop.get_by_role("link", name="max_depth=null").click()
    laptop.get_by_role("tab", name="Artifacts").click()
    laptop.get_by_text("report.html", exact=True).click()
    expect(laptop.frame_locator("iframe").locator("svg").get_by_text("flippers").first).to_be_visible()


def test_the_comparison_has_its_own_place_and_each_row_leads_to_its_run(served, laptop):
    board = served.leaderboard("pruners")
    laptop.goto(f"{served.link('pruners').partition('#')[0]}#/experiments/1/runs/{board['run_id'][0]}")
    comparison = follow(laptop, "The comparison of this sweep")
    expect(comparison.get_by_role("heading", name="Comparison: pruners")).to_be_visible()
    comparison.get_by_text("Show more").click()
    for row in board.itertuples():
        expect(comparison.get_by_role("link", name=row.configuration)).to_have_attribute(
            "href", re.compile(row.run_id)
        )
    run = follow(comparison, "prune=rep")
    expect(run.get_by_role("heading", name=re.compile("^rep"))).to_be_visible()
    run.get_by_role("tab", name="Artifacts").click()
    run.get_by_text("gain_table.json", exact=True).click()
    expect(run.get_by_role("cell", name="mean radius").first).to_be_visible()

    comparison.get_by_role("tab", name="Artifacts").click()
    comparison.get_by_text("comparison.html", exact=True).click()
    frame = comparison.frame_locator("iframe")
    expect(frame.get_by_text("MLflow lets no link leave this page")).to_be_visible()
    expect(frame.locator(".trees img").first).to_be_visible()
    assert not frame.locator("td a[href]").count()


def test_a_model_registered_in_the_ui_scores_a_file(served, laptop, command):
    run_id = served.leaderboard("pruners")["run_id"][0]
    laptop.goto(f"{served.link('pruners').partition('#')[0]}#/experiments/1/runs/{run_id}")
    model = follow(laptop, "model")
    model.get_by_role("button", name="Register model").click()
    model.get_by_role("dialog").get_by_role("combobox").click()
    model.get_by_text("Create New Model").last.click()
    model.get_by_placeholder("Input a model name").fill("risk")
    with model.expect_response("**/model-versions/create") as response:
        model.get_by_role("dialog").get_by_role("button", name="Register").click()
    assert response.value.ok

    load_breast_cancer(as_frame=True).data.to_csv("new.csv", index=False)
    store = served.folder / "outputs/mlflow.db"
    done = command("model=models:/risk/1", "input=new.csv", f"uri={store}", main=predict.main)
    assert done.status == 0, done.err
    assert set(pd.read_csv("new-scored.csv")["prediction"]) == {"benign", "malignant"}
