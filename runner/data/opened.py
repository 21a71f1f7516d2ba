"""A user's file, compressed or not: its format, and its bytes or text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Collection
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from runner.config.dataset import DatasetConfig
from runner.data.phrases import suggestion
from trees import InputError

USUAL_ENCODINGS = ("utf-8", "gb18030", "big5", "big5hkscs", "cp932", "cp949", "windows-1251", "windows-1252")
DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: io.BufferedReader(pa.input_stream(str(path), compression="zstd")),
}


class Source:
    """`known` holds column names that the file should have. It closes with `stack`."""

    def __init__(self, config: DatasetConfig, known: Collection[str], stack: ExitStack) -> None:
        if not config.path:
            raise InputError("dataset=file needs dataset.path=FILE.")
        self.config, self.known, self.stack = config, known, stack
        self.path = path = Path(config.path).expanduser()
        if not path.exists():
            others = [other.name for other in path.parent.glob("*")]
            raise InputError(f"{path} does not exist.{suggestion(path.name, others)}")
        self.open: Callable[[], IO[bytes]] = lambda: path.open("rb")
        self.inner = path
        if path.suffix.lower() == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(path))
            members = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
            if len(members) != 1:
                raise InputError(f"{path} holds {len(members)} files. Unpack the one that you want.")
            self.open, self.inner = lambda: archive.open(members[0]), Path(members[0])
        elif decompress := DECOMPRESSORS.get(path.suffix.lower()):
            self.open, self.inner = lambda: decompress(path), Path(path.stem)
        self.suffix = self.inner.suffix.lower()
        self.encoding: str | None = None

    @cached_property
    def head(self) -> bytes:
        with self.open() as file:
            return file.read(1 << 14) + file.readline(1 << 20)

    def seekable(self) -> IO[bytes]:
        file = self.stack.enter_context(self.open())
        return file if self.inner is self.path else io.BytesIO(file.read())

    def text(self) -> io.TextIOWrapper:
        try:
            self.encoding = codecs.lookup(self.config.encoding or self._detected_encoding()).name
            encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
            return self.stack.enter_context(io.TextIOWrapper(self.open(), encoding))
        except LookupError as error:
            raise InputError(f"dataset.encoding: {error}. Examples: utf-8, gbk, utf-16, cp1252.") from error

    def _detected_encoding(self) -> str:
        """chardet's answer, with the usual encodings counted double. Any other is too unsure to use."""
        if not (sample := self._telling_bytes()):
            return "utf-8"
        import chardet

        ranked = chardet.detect_all(
            sample, ignore_threshold=True, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
        )
        odds = {str(guess["encoding"]).lower(): guess["confidence"] for guess in reversed(ranked)}
        encoding = max(odds, key=lambda name: odds[name] * (2 if name in USUAL_ENCODINGS else 1))
        if encoding == "none" or (b"\0" in sample and not {*"\r\n"} & {*sample.decode(encoding, "ignore")}):
            raise InputError(
                f"{self.path} is a binary file in an unsupported format. Save it as CSV, or set "
                "dataset.format. If it is a database, dataset=sql reads it."
            )
        if encoding not in USUAL_ENCODINGS and not encoding.startswith("utf"):
            raise InputError(
                f"Cannot tell the encoding of {self.path}. Set dataset.encoding={encoding} for "
                f"({sample.decode(encoding, 'ignore')[:30]}), or another, such as gbk or cp1252."
            )
        return encoding

    def _telling_bytes(self) -> bytes:
        """The first words outside ASCII, once each: among a table's digits, chardet overlooks them."""
        with self.open() as file:
            blocks = iter(lambda: file.read(1 << 20) + file.readline(1 << 20), b"")
            block = next((block for block in blocks if not block.isascii()), b"")
        if b"\0" in self.head:  # UTF-16 cannot be cut into words bytewise
            return block or self.head
        return b"".join(word for word in dict.fromkeys(re.split(rb'[,;"\s]', block)) if not word.isascii())
