"""A user's file, compressed or not: its format, and its bytes or text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from runner.config.dataset import DatasetConfig
from runner.data.phrases import some, suggestion
from trees import InputError

ENCODINGS = [  # what spreadsheets save; each further one would make the others less sure
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp1251", "cp1252"),
]
WORD_BREAK = r'[,;|"\s]'
DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: io.BufferedReader(pa.input_stream(str(path), compression="zstd")),
}


class Source:
    """`known` holds column names that the file should have, and `levels` cells. It closes with `stack`."""

    def __init__(
        self, config: DatasetConfig, known: Collection[str], levels: Collection[str], stack: ExitStack
    ) -> None:
        if not config.path:
            raise InputError("dataset=file needs dataset.path=FILE.")
        self.config, self.known, self.levels, self.stack = config, known, levels, stack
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
        # ASCII tells nothing and drowns the rest, so chardet is shown only the other words, once each.
        with self.open() as file:
            blocks = iter(lambda: file.read(1 << 20) + file.readline(1 << 20), b"")
            data = next((block for block in blocks if not block.isascii()), b"")
        words = [word for word in dict.fromkeys(re.split(WORD_BREAK.encode(), data)) if not word.isascii()]
        if b"\0" in self.head:  # UTF-16 cannot be cut into words bytewise
            words = [data or self.head]
        if not words:
            return "utf-8"
        import chardet

        data = b"".join(words)
        guess = chardet.detect(data, max_bytes=len(data), include_encodings=ENCODINGS)
        encoding = guess["encoding"] or "utf-8"
        text = self.head.decode(encoding, "replace")
        garbled = len(re.findall("[\0-\x08\x0e-\x19\ue000-\uf8ff\ufffd]", text)) > 1 + len(text) / 20
        if garbled or (b"\0" in data and not re.search("[\r\n]", text)):
            hint = (
                "dataset=sql reads it"
                if text.startswith("SQLite")
                else "Save it as CSV, or set dataset.format"
            )
            raise InputError(f"{self.path} is a binary file in an unsupported format. {hint}.")
        if b"\0" in data:
            return encoding
        rival = chardet.detect(data, max_bytes=len(data), encoding_era=chardet.EncodingEra.MODERN_WEB)
        return self._settled(
            words, encoding, rival["encoding"] or encoding, rival["confidence"] > 2 * guess["confidence"]
        )

    def _settled(self, words: list[bytes], guess: str, rival: str, doubtful: bool) -> str:
        """A few words read well in several encodings. The one that spells known words is right."""
        readings = {}
        for encoding in (guess, rival, *ENCODINGS):
            with suppress(UnicodeError):
                readings[encoding] = [word.decode(encoding) for word in words[:1000]]
        known = set(re.split(WORD_BREAK, " ".join(chain(self.known, self.levels))))
        best = max(readings, key=lambda encoding: len(known.intersection(readings[encoding])), default=guess)
        if known.intersection(readings.get(best, ())):
            return best
        if doubtful and rival in readings and readings[rival] != readings.get(guess):
            options = [f"{e.lower()} for ({some(readings[e], 3)})" for e in (rival, guess) if e in readings]
            raise InputError(
                f"Cannot tell the encoding of {self.path}. Set dataset.encoding={' or '.join(options)}."
            )
        return guess
