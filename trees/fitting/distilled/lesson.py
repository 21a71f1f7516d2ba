"""The real and synthetic rows with the teacher's answers, and the sample that a tree is grown on."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from trees.data.sample import Sample
from trees.data.table import Table
from trees.fitting.distilled.ensemble import Ensemble
from trees.fitting.distilled.synthetic import synthesize
from trees.fitting.distilled.teacher import ask, mix_cells, readable
from trees.kernels.records import Array
from trees.threads import checkpoint, parallel_map

PER_ROW, FEWEST, MOST = 10, 20_000, 100_000  # synthetic rows for each real one, and in all
MOST_CELLS = 20_000_000
REAL_SHARE = 0.25  # the real rows hold at least this much of the weight
RARE = 0.02  # a smaller share of a row for its other classes is rounded, at random, to this or to nothing
CHUNK = 16_384  # rows that the teacher is asked about at once


class Lesson(NamedTuple):
    """The real rows come first. The weights add up to those of the real sample."""

    values: Array
    answers: Array  # the teacher's probabilities, or one column of numbers
    weight: Array


def prepare(
    teacher: Any, sample: Sample, count: int | None, random: np.random.Generator, threads: int
) -> Lesson:
    values, n_real = sample.table.values[sample.rows], len(sample)
    if count is None:
        entries = 1 if sample.classes is None else 2  # that the grower gets for each
        count = min(
            max(PER_ROW * n_real, FEWEST) // entries, MOST, MOST_CELLS // (values.shape[1] + sample.n_classes)
        )
    anchor, source = synthesize(values, sample.table.schema, count, random)
    real = readable(teacher, sample.X)

    def answer(start: int) -> Array:
        checkpoint()
        return ask(teacher, mix_cells(real, source[start : start + CHUNK]), sample.classes)

    threads = threads if isinstance(teacher, Ensemble) else 1  # a user's may not be safe on threads
    answers = np.concatenate(parallel_map(answer, range(0, len(source), CHUNK), threads))
    weight = (
        np.ones(len(anchor)) if sample.sample_weight is None else sample.sample_weight[sample.rows[anchor]]
    )
    weight[:n_real] *= max(1, count / n_real * REAL_SHARE / (1 - REAL_SHARE))
    return Lesson(np.take_along_axis(values, source, axis=0), answers, weight * (sample.size / weight.sum()))


def as_sample(lesson: Lesson, real: Sample, unit: float, random: np.random.Generator, threads: int) -> Sample:
    """The lesson for the grower, with each weight multiplied by `unit`. Its rows come first, in order."""
    values, weight = lesson.values, lesson.weight * unit
    if real.classes is None:
        y, klass = lesson.answers[:, 0], np.zeros(len(values), np.uint16)
    else:
        rows, klass, share = _split_by_class(lesson.answers, random)
        y, values, weight = real.y, values[rows], weight[rows] * share
    table = Table.from_values(real.table.schema, np.asfortranarray(values), threads)
    return replace(
        real,
        table=table.rounded_up(real.cuts) if real.cuts else table,
        rows=np.arange(len(values)),
        y=np.ascontiguousarray(y),
        klass=klass,
        sample_weight=weight,
        groups=None,
    )


def _split_by_class(probabilities: Array, random: np.random.Generator) -> tuple[Array, Array, Array]:
    """Soft labels as (row, class, share): a row's likeliest class, and one drawn from the rest for them all.

    On average each class gets its probability, from two entries a row however many classes there are.
    """
    rows, likeliest = np.arange(len(probabilities)), probabilities.argmax(axis=1)
    others = probabilities.copy()
    others[rows, likeliest] = 0
    others = others.cumsum(axis=1, out=others)
    rest = others[:, -1]
    drawn = (others > (random.random(len(rows)) * rest)[:, None]).argmax(axis=1)
    rest = np.where(rest < RARE, RARE * (random.random(len(rows)) * RARE < rest), rest)
    twice = np.flatnonzero(rest)
    klass = np.concatenate([likeliest, drawn[twice]]).astype(np.uint16)
    return np.concatenate([rows, twice]), klass, np.concatenate([1 - rest, rest[twice]])
