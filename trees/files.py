"""Write a file whole or not at all."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from uuid import uuid4


@contextmanager
def replacing(path: str | os.PathLike[str], durable: bool = False) -> Iterator[BinaryIO]:
    """Open a draft beside `path` that takes its place if the block ends well.

    Readers see the old file or the new one, never a part. With `durable`, so does a power cut.
    """
    path = Path(path)
    draft = path.with_name(f".{uuid4().hex}.partial")
    try:
        with draft.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _rename(draft, path)
    except OSError as error:
        if error.filename not in (None, str(draft)):
            raise
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _rename(draft: Path, path: Path) -> None:
    for _ in range(20):  # Windows refuses while another process is reading the file
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(0.01)
    draft.replace(path)
