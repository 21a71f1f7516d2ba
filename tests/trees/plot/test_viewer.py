"""Pictures and the interactive tree, in a real browser."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import trees

HOSTILE = ["</script><script>window.ran=1</script>", "<img src=x onerror=window.ran=1>", "${window.ran=1}"]

# The number of nodes, and any text that overhangs its box or node that touches another.
MISFITS = """(selector) => {
  const nodes = [...document.querySelectorAll(selector)], found = [];
  for (const node of nodes) {
    const box = node.querySelector(".box").getBoundingClientRect();
    for (const text of node.querySelectorAll("text")) {
      const at = text.getBoundingClientRect(), middle = (at.top + at.bottom) / 2;
      if (middle > box.top && middle < box.bottom && (at.left < box.left || at.right > box.right))
        found.push(text.textContent);
    }
  }
  const frames = nodes.map((node) => node.getBoundingClientRect());
  frames.forEach((a, i) => frames.slice(0, i).forEach((b) => {
    if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom) found.push(i);
  }));
  return [nodes.length, found];
}"""


def show(page, model, **options):
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.set_content(model.export("html", **options))
    page.wait_for_selector(".node")
    page.evaluate("document.fonts.ready")
    return errors


def test_long_chinese_and_hostile_names_fit_and_stay_text(page):
    rng = np.random.default_rng(0)
    columns = ["是否使用真实头像并且已经通过了实名认证的账户", "WWW_a_very_long_column_name_" * 4, *HOSTILE]
    X = pd.DataFrame({name: rng.choice([*HOSTILE, "北京市海淀区", "a & b"], 60) for name in columns})
    model = trees.CARTClassifier(prune=None).fit(X, pd.Series(rng.choice(HOSTILE, 60), name=HOSTILE[0]))
    errors = show(page, model)
    assert page.title() == f"Decision tree for {HOSTILE[0]}"
    assert page.locator(".legend > span").all_inner_texts() == sorted(HOSTILE)
    assert all(name in page.inner_text("aside") for name in HOSTILE)
    page.click("text=Unfold all")
    assert page.evaluate(MISFITS, ".node") == [len(model.tree_), []]

    session = page.context.new_cdp_session(page)
    session.send("DOM.enable")
    session.send("CSS.enable")
    root = session.send("DOM.getDocument")["root"]["nodeId"]
    stage = session.send("DOM.querySelectorAll", {"nodeId": root, "selector": ".node text"})["nodeIds"][:60]
    used = [
        font
        for node in stage
        for font in session.send("CSS.getPlatformFontsForNode", {"nodeId": node})["fonts"]
    ]
    assert used and all(font["isCustomFont"] for font in used)
    assert page.evaluate("window.ran") is None and not errors


def test_every_node_shows_the_librarys_rule_and_gain_table(page):
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"a": rng.integers(0, 50, 150), "b": rng.choice(list("pqr"), 150), "c": rng.random(150)})
    X.loc[::9, "c"] = np.nan
    model = trees.C45Classifier(variant="textbook", max_depth=4).fit(X, rng.integers(0, 3, 150))
    errors = show(page, model)
    page.click("text=Unfold all")
    tree = model.tree_
    assert len(tree) > 8
    for node in range(len(tree)):
        page.dispatch_event(f'.node[data-node="{node}"]', "click")
        rule = trees.wording.rule(tree, node, short=True) or ["all rows"]
        assert page.locator(".rule li").all_inner_texts() == rule
        shown = page.eval_on_selector_all(
            ".gains tr:has(td)", "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
        )
        if tree.is_leaf[node]:
            assert not shown
            continue
        table = model.gain_table(node).sort_values("gain_ratio", ascending=False, kind="stable")
        figures = [[float(cell) for cell in row[1:]] for row in shown]
        np.testing.assert_allclose(figures, table[["gain", "split_info", "gain_ratio"]], rtol=1e-3, atol=1e-9)
        assert page.inner_text(".gains .chosen b") == f"✓ {table.feature[table.chosen].item()}"
    assert not errors


def test_odd_trees_open_and_say_what_is_left_out(page):
    wide = trees.ID3Classifier().fit(pd.DataFrame({"x": [f"v{i}" for i in range(900)]}), np.arange(900) % 3)
    errors = show(page, wide, max_leaves=500)
    page.dispatch_event('.node[data-node="-1"]', "click")
    assert "401 more branches" in page.text_content(".selected")
    assert "left out" in page.inner_text("aside .notice")

    show(page, trees.CARTRegressor().fit([[0], [1]], [5.0, 5.0]))
    assert page.locator(".node").count() == 1
    assert "Predicts y: 5" in page.inner_text("aside")

    show(page, trees.from_dict({"a": {0: "no", 1: {"b": {0: "no", 1: "yes"}}}}), node=2)
    assert page.locator(".rule li").all_inner_texts() == ["a = 1"]
    assert not errors


IN_VIEW = """(element) => {
  const frame = element.closest("svg").getBoundingClientRect(), at = element.getBoundingClientRect();
  return at.left >= frame.left && at.right <= frame.right && at.top >= frame.top && at.bottom <= frame.bottom;
}"""


def noise_tree(n_leaves, n_columns=3):
    rng = np.random.default_rng(0)
    X = rng.random((n_leaves, n_columns))
    return trees.CARTRegressor(prune=None).fit(X, X[:, 0] + rng.random(n_leaves) / 20)


def view(page):
    """The tree's offset across and down, and its zoom."""
    return [float(x) for x in re.findall(r"-?\d[-.\de]*", page.get_attribute(".canvas > g", "transform"))]


def go_to(page, node):
    page.fill(".viewer input", str(node))
    page.press(".viewer input", "Enter")


def test_every_leaf_of_5000_is_there_and_a_number_leads_to_it(page):
    model = noise_tree(5000)
    errors, last = show(page, model), len(model.tree_) - 1
    go_to(page, last)
    assert page.inner_text("aside h3 >> nth=0") == f"Leaf {last}: 1 row"
    assert page.locator(".rule li").all_inner_texts() == trees.wording.rule(model.tree_, last, short=True)
    assert page.eval_on_selector(f'.selected[data-node="{last}"]', IN_VIEW)
    go_to(page, "10000")
    assert page.inner_text("aside") == "Nodes are numbered 0 to 9998."
    drawn = page.evaluate("""() => {
      document.querySelector("[data-action=unfold]").click();
      const count = document.querySelectorAll(".node").length;
      document.querySelector("[data-action=reset]").click();
      return count;
    }""")
    assert drawn == 9999 and not errors


def test_buttons_promise_only_what_the_page_holds_and_boxes_say_the_rest(page):
    show(page, noise_tree(60), max_leaves=45)
    page.click("text=Unfold all")
    left_out = sum(
        map(
            int,
            re.findall(r"(\d+) leaves left out", "\n".join(page.locator(".node text").all_text_contents())),
        )
    )
    page.dispatch_event('.fold[data-node="0"]', "click")
    assert page.text_content(".fold text") == f"+ {60 - left_out} of 60 leaves"
    go_to(page, 118)
    assert 'export("html", node=118)' in page.inner_text("aside")


def test_the_view_follows_the_focus_and_the_panel_starts_at_its_top(page):
    show(page, noise_tree(30, n_columns=60))
    for button in "Unfold all", "+", "+", "+", "+":
        page.click(f'button:text-is("{button}")')
    page.focus(".canvas")
    for _ in range(12):
        page.keyboard.press("Tab")
        assert page.eval_on_selector(".canvas :focus", IN_VIEW)
    assert page.eval_on_selector("aside", "panel => (panel.scrollTop = 300, panel.scrollTop)") == 300
    page.dispatch_event('.node[data-node="1"]', "click")
    assert page.eval_on_selector("aside", "panel => panel.scrollTop") == 0


def test_the_wheel_and_one_finger_scroll_the_page_and_ctrl_and_two_fingers_zoom(page):
    page.set_viewport_size({"width": 420, "height": 500})
    show(page, noise_tree(8))
    page.click('.node[data-node="0"]')
    start = view(page)
    page.mouse.wheel(0, 50)
    page.wait_for_function("scrollY == 50")
    assert view(page) == start
    page.hover(".canvas")
    page.keyboard.down("Control")
    page.mouse.wheel(0, -50)
    page.keyboard.up("Control")
    page.wait_for_function(f"document.querySelector('.canvas > g').getCTM().a > {1.2 * start[2]}")

    session = page.context.new_cdp_session(page)
    session.send("Emulation.setTouchEmulationEnabled", {"enabled": True, "maxTouchPoints": 2})

    def swipe(*fingers):
        """Each finger goes from (x, y) by (across, down), in the canvas."""
        top = page.locator(".canvas").bounding_box()["y"]
        for kind, part in [("touchStart", 0), *(("touchMove", step / 4) for step in range(1, 5))]:
            points = [{"x": x + part * dx, "y": top + y + part * dy} for x, y, dx, dy in fingers]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    start, scrolled = view(page), page.evaluate("scrollY")
    swipe((200, 100, 0, -40), (200, 180, 0, 40))
    assert view(page)[2] == pytest.approx(2 * start[2])
    assert page.evaluate("[scrollY, visualViewport.scale]") == [scrolled, 1]
    start = view(page)
    swipe((200, 150, 80, 0))
    assert view(page) == pytest.approx([start[0] + 80, *start[1:]])
    swipe((200, 150, 0, -80))
    page.wait_for_function(f"scrollY > {scrolled}")
    assert view(page)[1:] == start[1:]


def printed(page):
    pdf = page.pdf(print_background=False)
    return subprocess.run(["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True).stdout.decode()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_paper_loses_no_leaf_no_column_and_no_folded_text(page):
    labels = [f"{'customers who were offered the plan and whose account is ' * 2}kind{i}" for i in range(5)]
    show(page, trees.CARTClassifier(prune=None).fit(np.arange(5)[:, None], labels))
    assert [words[-5:] for words in page.locator(".legend > span").all_inner_texts()] == [
        f"kind{i}" for i in range(5)
    ]
    text = printed(page)
    assert all(text.count(f"kind{i}") == 2 for i in range(5)) and "Every node" not in text

    tree = noise_tree(70).tree_
    cells = "".join(f"<td>column{i}</td>" for i in range(40))
    more = f'<div class="scroll"><table><tr>{cells}</tr></table></div>'
    more += f"<details><pre>{'sum ' * 300}</pre></details>"
    page.set_content(trees.web_page("Report", trees.tree_viewer(tree) + more))
    page.wait_for_selector(".node")
    before, text = view(page), printed(page)
    assert sorted(map(int, re.findall(r"\[(\d+)\].* →", text))) == np.flatnonzero(tree.is_leaf).tolist()
    assert "column39" in text and text.count("sum") == 300
    assert view(page) == before
