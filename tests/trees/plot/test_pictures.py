"""The static pictures: what they say, that everything fits, and how they fold."""

import io
import itertools
import re
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pygraphviz
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from resvg_py import svg_to_bytes

import trees
from trees.plot import fonts
from trees.plot.folding import FOLDED, unfold
from trees.plot.layout import GAP, spread
from trees.plot.lettering import width, wrap

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = ["a & b", "<5", 'x,"y"', "</script>", "=1+1", "${x}", "O'Brien", "&amp;", "\\N", "好友密度", "Łódź"]


def texts(svg):
    return [element.text for element in ET.fromstring(svg).iter(f"{SVG}text")]


def graphviz_texts(dot):
    return texts(pygraphviz.AGraph(string=dot).draw(format="svg", prog="dot"))


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), int)


def stump(name, values, labels=("no", "yes")):
    return trees.CARTClassifier(prune=None).fit(pd.DataFrame({name: values}), pd.Series(labels, name="y"))


@pytest.fixture(scope="module")
def large():
    rng = np.random.default_rng(0)
    model = trees.CARTRegressor(prune=None).fit(rng.random((10_000, 3)), rng.random(10_000))
    assert model.get_n_leaves() == 10_000
    return model


def test_a_picture_names_columns_levels_rows_and_classes():
    X = pd.DataFrame({"colour": list("aabbccdd") * 250})
    model = trees.CARTClassifier(prune=None).fit(X, pd.Series(list("xxyyxxyx") * 250, name="kind"))
    said = texts(model.export("svg"))
    assert {"colour", "2,000 rows", "a, c", "b, d", "100% of 1,000 rows", "50% of 500 rows"} <= set(said)
    assert said[said.index("kind") :][:3] == ["kind", "x", "y"]


def test_bars_are_as_long_as_the_class_shares():
    root = ET.fromstring(stump("x", [0, 0, 0, 1], list("aaab")).export("svg")).find(f"{SVG}g")
    bar = {part.get("fill"): float(part.get("width")) for part in root.findall(f"{SVG}rect")}
    assert bar[trees.PALETTE[0]] / bar[trees.PALETTE[1]] == pytest.approx(3, rel=0.01)


def test_a_leaf_with_any_error_does_not_claim_to_be_pure():
    model = stump("x", [0] * 2500 + [1] * 2500, ["a"] * 2499 + ["b"] * 2501)
    assert {"99.96% of 2,500 rows", "100% of 2,500 rows"} <= set(texts(model.export("svg")))


@pytest.mark.parametrize(
    ("criterion", "captions"),
    [
        ("squared_error", {"6 rows, mean 7.5", "3 rows, sd 2.16", "3"}),
        ("absolute_error", {"6 rows, median 8.5", "3 rows, dev 1.67", "2"}),
        ("poisson", {"6 rows, mean 7.5", "3 rows", "3"}),
    ],
)
def test_regression_boxes_summarise_the_target(criterion, captions):
    model = trees.CARTRegressor(criterion=criterion, prune=None).fit(
        [[0]] * 3 + [[1]] * 3, [1, 2, 6, 11, 12, 13]
    )
    assert captions <= set(texts(model.export("svg")))


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_names_are_shown_unchanged(name):
    y = pd.Series([name, "other"], name=name)
    model = trees.ID3Classifier().fit(pd.DataFrame({name: [name, "plain"]}), y)
    assert texts(model.export("svg")).count(name) == 5  # column, level, leaf, and twice in the legend
    drawn = graphviz_texts(model.export("dot"))
    assert drawn.count(name) == 3
    assert f"= {name}" in drawn


def test_characters_that_xml_forbids_do_not_break_a_picture():
    model = stump("a\x00b\uffff", ["\x07", "new\nline"])
    assert "new\\nline" in texts(model.export("svg"))
    assert "= new\\nline" in graphviz_texts(model.export("dot"))


@pytest.mark.parametrize(
    "x", [(0.1, 0.2), (0.001, 0.002), (0, 1e-9), (1700000000, 1700000030), (1e308, 1.7e308), (1, 1 + 2**-52)]
)
def test_the_printed_threshold_separates_the_rows(x):
    words = " ".join(texts(stump("x", x).export("svg")))
    assert x[0] <= float(re.search(r"≤ (\S+)", words)[1]) < x[1]


@pytest.mark.parametrize("y", [(0, 1e-9), (1e9, 1e9 + 1), (-1e70, 1e70), (1234.567, 1234.567)])
def test_close_or_extreme_predictions_stay_distinct_and_finite(y):
    model = trees.CARTRegressor(prune=None).fit([[0], [1]], y)
    assert {*y} <= {float(text) for text in texts(model.export("svg")) if re.fullmatch(r"[-+.\de]+", text)}
    assert not re.search(r"\b(nan|inf)\b", model.export("svg") + model.export("dot"))


def test_missing_values_own_branch_is_labelled():
    model = trees.ID3Classifier().fit(pd.DataFrame({"x": [np.nan, np.nan, 1, 2]}), list("aabc"))
    assert "is missing" in texts(model.export("svg"))


def test_chinese_is_drawn_with_no_font_on_the_machine():
    first, second = stump("好友密度", [0, 1]), stump("日志数量", [0, 1])
    assert (pixels(first.export("png")) != pixels(second.export("png"))).any()  # empty boxes would be equal
    without_fonts = svg_to_bytes(first.export("svg"), zoom=2, skip_system_fonts=True)
    assert (pixels(without_fonts) == pixels(first.export("png", scale=2))).all()


def test_outlines_match_the_font_as_another_renderer_sets_it():
    svg = stump("好友密度 AVy", ["直骨", "Tg"]).export("svg")
    as_text = re.sub(r"<use [^>]*>", "", svg).replace('fill="none">', 'fill="#1c2430">')
    ink = [
        pixels(svg_to_bytes(each, zoom=3, font_files=[fonts.FILE], skip_system_fonts=True)).max(axis=2) < 150
        for each in (svg, as_text)
    ]
    assert (ink[0] & ink[1]).sum() > 0.75 * (ink[0] | ink[1]).sum()


def test_plots_get_chinese_glyphs_and_plain_dollars(recwarn):
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(trees.plot_style()):
        figure = Figure(figsize=(2, 1))
        figure.suptitle("好友密度 Łódź $\\bad{$")
        figure.savefig(io.BytesIO(), format="png")
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]


@given(st.text("ab ,_-W好，é", max_size=80), st.integers(40, 200), st.integers(1, 5))
def test_wrapped_lines_fit_and_lose_nothing_silently(text, limit, max_lines):
    lines = wrap(text, 12, limit, max_lines)
    assert len(lines) <= max_lines
    assert all(width(line, 12) <= 1.05 * limit for line in lines)
    kept, whole = "".join(lines).replace(" ", ""), text.replace(" ", "")
    head, gap, tail = kept.partition("…")
    assert whole.startswith(head) and whole.endswith(tail) if gap else kept == whole


def test_long_names_that_differ_at_the_end_stay_distinct():
    stem = "How satisfied were you, all things considered and on the whole, with our "
    assert wrap(stem + "price", 14, 150, 3) != wrap(stem + "staff", 14, 150, 3)


def test_a_large_level_set_is_counted_and_kept_in_full_elsewhere():
    levels = [f"level {i:03}" for i in range(300)]
    model = stump("x", levels, ["no", "yes"] * 150)
    svg = model.export("svg")
    labels = " ".join(texts(svg))
    assert labels.count("level") + sum(map(int, re.findall(r"\+(\d+)\smore", labels))) == 300
    assert int(ET.fromstring(svg).get("width")) < 500
    dot = " ".join(graphviz_texts(model.export("dot")))
    assert all(level in svg and level in dot for level in levels)


@given(st.lists(st.tuples(st.integers(0, 100), st.integers(20, 200)), min_size=1, max_size=40))
def test_boxes_keep_their_order_and_never_overlap(nodes):
    shown, widths = {node: [] for node in range(len(nodes))}, dict(enumerate(w for _, w in nodes))
    for node in range(1, len(nodes)):
        shown[nodes[node][0] % node].append(node)
    x, row = spread(shown, widths), [0]
    while row:
        for left, right in itertools.pairwise(row):
            assert x[right] - x[left] >= (widths[left] + widths[right]) / 2 + GAP - 1e-6
        row = [child for node in row for child in shown[node]]
    for node, children in shown.items():
        assert not children or x[node] == pytest.approx((x[children[0]] + x[children[-1]]) / 2)
    assert min(x[node] - widths[node] / 2 for node in shown) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("max_leaves", "node"), [(None, 0), (2, 0), (40, 0), (5, 2)])
def test_folds_account_for_every_leaf(large, max_leaves, node):
    tree = large.tree_
    boxes = unfold(tree, node, max_leaves)
    ends = np.setdiff1d(boxes, tree.parent[boxes])
    assert len(ends) == min(max_leaves or FOLDED, tree.n_leaves[node])
    said = "\n".join(texts(large.export("svg", max_leaves=max_leaves, node=node)))
    folded = [int(count.replace(",", "")) for count in re.findall(r"([\d,]+) leaves folded", said)]
    assert ("The top box is node 2, where x" in said) == (node == 2)
    assert sum(folded) + tree.is_leaf[ends].sum() == tree.n_leaves[node]


def test_the_subtree_that_explains_most_opens_first():
    model = trees.CARTRegressor(prune=None).fit([[0], [1], [2], [3]], [0, 1, 100, 110])
    assert unfold(model.tree_, 0, 3).tolist() == [0, 1, 2, 5, 6]


def test_a_wide_split_shows_its_heaviest_branches_and_counts_the_rest():
    levels = [f"v{i}" for i in range(300)] + ["v299"] * 5
    model = trees.ID3Classifier().fit(pd.DataFrame({"x": levels}), [int(level[1:]) % 3 for level in levels])
    expected = {"297 more branches", "297 rows", "297 leaves folded", "100% of 6 rows"}
    assert expected <= set(texts(model.export("svg", max_leaves=4)))
    assert expected <= set(graphviz_texts(model.export("dot", max_leaves=4)))


def test_dot_holds_the_whole_tree(large):
    graph = pygraphviz.AGraph(string=large.export("dot"))
    assert sorted((int(a), int(b)) for a, b in graph.edges()) == list(
        zip(large.tree_.parent[1:].tolist(), range(1, len(large.tree_)), strict=True)
    )


def test_with_many_classes_the_predicted_ones_get_the_colours():
    y = [f"c{i:02}" for i in range(100)] + ["c98"] * 9 + ["c99"] * 9
    said = texts(stump("x", [0] * 109 + [1] * 9, y).export("svg"))
    assert said.count("c98") == said.count("c99") == 2
    assert "80 others" in said


@pytest.mark.parametrize(
    "vision",
    [  # Machado, Oliveira and Fernandes (2009): protanopia and deuteranopia, on linear RGB
        [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
        [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    ],
)
def test_the_palette_stays_apart_under_colour_blindness(vision):
    linear = (np.array([list(bytes.fromhex(colour[1:])) for colour in trees.PALETTE]) / 255) ** 2.2
    seen = 255 * (linear @ np.transpose(vision)).clip(0, 1) ** (1 / 2.2)
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(seen, 2)) > 40


def test_a_nested_dict_is_drawn_without_invented_counts():
    model = trees.from_dict({"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}})
    said = texts(model.export("svg"))
    assert {"no surfacing", "flippers", "0", "1", "yes", "no"} <= set(said)
    assert not any("row" in text for text in said + graphviz_texts(model.export("dot")))


def test_depth_5000_is_drawn_and_refused_only_as_png():
    nested = "end"
    for depth in range(5000, 0, -1):
        nested = {"x": {f"<= {depth}": "low", f"> {depth}": nested}}
    model = trees.from_dict(nested)
    assert "4,988 leaves folded" in texts(model.export("svg"))
    assert model.export("dot").count("->") == 10_000
    assert "x > 4999" in model.export("html", node=9998)
    with pytest.raises(trees.InputError, match="Lower max_leaves"):
        model.export("png", max_leaves=1000)


@pytest.mark.parametrize(
    ("option", "value"), [("node", -1), ("node", 3), ("max_leaves", 1), ("max_leaves", "all"), ("scale", 0)]
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises(trees.InputError, match=option):
        stump("x", [0, 1]).export("png", **{option: value})


def test_jupyter_shows_a_fitted_tree_as_svg():
    assert "x" in texts(stump("x", [0, 1])._repr_mimebundle_()["image/svg+xml"])


def test_a_class_has_one_colour_in_every_picture():
    y = np.repeat(np.arange(19), np.arange(1, 20))
    model = trees.CARTClassifier(prune=None).fit(y[:, None], y)
    colours = trees.class_colours(model.tree_)
    assert len(set(colours)) == 19
    for options in {}, {"max_leaves": 2}, {"node": 1}:
        swatches = [
            rect.get("fill") for rect in ET.fromstring(model.export("svg", **options)).findall(f"{SVG}rect")
        ]
        assert swatches[1:] == colours
