"""Writing output files without losing an earlier version."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pacbounds.errors import InputError, quote_value


@contextmanager
def replace_file_atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write to. It replaces `path` only if the block succeeds."""
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():
            yield Path(path)
            return
        target = Path(path).resolve()
        with TemporaryDirectory(dir=target.parent, prefix=".pacbounds-") as directory:
            temporary = Path(directory, Path(path).name)
            yield temporary
            if target.is_file():
                shutil.copymode(target, temporary)
            temporary.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {quote_value(path, 200)}: {error.strerror or error}") from error
