import json

import numpy as np
import pytest

from trees import InputError
from trees.data.schema import Feature, Schema
from trees.tree.formulas import Formula, Formulas, Term

SCHEMA = Schema((Feature("area"), Feature("city", "category", ("a", "b", "c")), Feature("age")), named=True)
LISTED = [
    Formula(7.0, (), 0.0, 10.0),
    Formula(1.0, (Term(0, 2.0, 1.0, 5.0, 3.0), Term(1, 10.0, levels=("a", "c"))), 0.0, 20.0),
    Formula(0.0, (Term(1, 4.0, levels=("b",)),), 0.0, 20.0),
]
FORMULAS = Formulas.of(LISTED, SCHEMA)


@pytest.mark.parametrize(
    ("node", "area", "city", "expected"),
    [
        (0, 2, 0, 7),
        (1, 2, 1, 5),
        (1, 2, 2, 15),
        (1, -9, 1, 3),  # the input is clipped
        (1, 9, 0, 20),  # and so is the sum
        (1, np.nan, np.nan, 7),
        (2, 2, -1, 0),
        (2, 2, 1, 4),
    ],
)
def test_a_formula_fills_and_clips(node, area, city, expected):
    values = np.array([[0, 0, 0], [area, city, np.nan]])
    assert FORMULAS.predict(values, np.array([1, 0]), np.array([node, 0])).tolist() == [expected, 7]


def test_formulas_survive_renumbering_and_json():
    taken = FORMULAS.take(np.array([2, 0]))
    read = Formulas.from_json(json.loads(json.dumps(taken.to_json())), 2, SCHEMA)
    assert [read.at(0), read.at(1)] == [LISTED[2], LISTED[0]]
    assert taken.columns.tolist() == [1]


@pytest.mark.parametrize(
    "change", [{"column": 3}, {"column": 1}, {"low": 9}, {"fill": "x"}, {"column": 1, "levels": ["z"]}]
)
def test_a_damaged_term_is_refused(change):
    content = FORMULAS.to_json()
    content[1]["terms"][0] |= change
    with pytest.raises(InputError, match="formula"):
        Formulas.from_json(content, 3, SCHEMA)
