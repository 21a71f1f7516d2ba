"""Arrays of strings, so that the words for 100,000 nodes are put together by Arrow and not one by one."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trees.kernels.records import Array

Strings: TypeAlias = Any  # a pyarrow array of large strings


def of(values: Sequence[str] | Array) -> Strings:
    """Text as it is, or an array of whole numbers in digits."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf":
        return pa.array(values).cast(pa.large_string())
    return pa.array(values, pa.large_string())


def each(write: Callable[[Any], str], values: Array | Strings) -> Strings:
    """`write` of every value. A value that repeats is written once."""
    different, index = distinct(values)
    return of([write(value) for value in different]).take(index)


def distinct(values: Array | Strings) -> tuple[list[Any], Array]:
    """The different values, and which of them stands at each position."""
    encoded = (
        pa.array(values).dictionary_encode() if isinstance(values, np.ndarray) else values.dictionary_encode()
    )
    return encoded.dictionary.to_numpy(zero_copy_only=False).tolist(), np.asarray(encoded.indices)


def concatenate(*parts: Strings | list[str]) -> Strings:
    return pa.concat_arrays([of(part) if isinstance(part, list) else part for part in parts])


def join(*parts: Strings | str) -> Strings:
    """For each position, the parts one after another. A `str` is the same at every position."""
    return pc.binary_join_element_wise(*(_typed(part) for part in (*parts, "")))


def join_groups(words: Strings, sizes: Array, separator: str) -> Strings:
    """One string for each run of `sizes` words."""
    groups = pa.LargeListArray.from_arrays(np.append(0, np.cumsum(sizes)), words)
    return pc.binary_join(groups, _typed(separator))


def where(mask: Array, chosen: Strings | str, otherwise: Strings | str = "") -> Strings:
    return pc.if_else(mask, _typed(chosen), _typed(otherwise))


def weave(mask: Array, marked: Strings, unmarked: Strings) -> Strings:
    """`marked` at the positions that `mask` marks, and `unmarked` at the others."""
    if not len(marked) or not len(unmarked):
        return marked if len(marked) else unmarked
    place = np.where(mask, np.cumsum(mask), len(marked) + np.cumsum(~mask)) - 1
    return concatenate(marked, unmarked).take(place)


def replace(words: Strings, mask: Array, others: Strings) -> Strings:
    """`words`, with `others` at the positions that `mask` marks."""
    return pc.replace_with_mask(words, mask, others) if len(others) else words


def after(separator: str, words: Strings) -> Strings:
    """The words that are not empty, each after a separator."""
    return where(differ(words, ""), join(separator, words))


def differ(words: Strings, others: Strings | str) -> Array:
    return np.asarray(pc.not_equal(words, _typed(others)))


def lengths(words: Strings) -> Array:
    return np.asarray(pc.utf8_length(words))


def substitute(words: Strings, replacements: dict[str, str]) -> Strings:
    for old, new in replacements.items():
        words = pc.replace_substring(words, old, new)
    return words


def to_list(words: Strings) -> list[str]:
    return words.to_numpy(zero_copy_only=False).tolist()


def to_text(words: Strings) -> str:
    """All the strings as one. Arrow keeps them end to end, so they need only be decoded."""
    if not len(words):
        return ""
    _, offsets, data = words.buffers()
    start, stop = np.frombuffer(offsets, np.int64)[[words.offset, words.offset + len(words)]]
    return str(memoryview(data)[start:stop], "utf-8")


def _typed(part: Strings | str) -> Strings:
    return pa.scalar(part, pa.large_string()) if isinstance(part, str) else part
