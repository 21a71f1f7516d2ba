"""Pictures and the interactive tree, in a real browser."""

import numpy as np
import pandas as pd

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
    errors = show(page, wide)
    page.dispatch_event('.node[data-node="-1"]', "click")
    assert "401 more branches" in page.text_content(".selected")
    assert "left out" in page.inner_text("aside .notice")

    show(page, trees.CARTRegressor().fit([[0], [1]], [5.0, 5.0]))
    assert page.locator(".node").count() == 1
    assert "Predicts y: 5" in page.inner_text("aside")

    show(page, trees.from_dict({"a": {0: "no", 1: {"b": {0: "no", 1: "yes"}}}}), node=2)
    assert page.locator(".rule li").all_inner_texts() == ["a = 1"]
    assert not errors
