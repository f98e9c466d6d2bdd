"""Write files whole or not at all, and keep users' text from acting as anything else."""

import errno
import os
import re
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def check_writable(path: Path) -> None:
    """Raise the error that writing would. A read-only file is refused, though its folder would let it be replaced."""
    real, code = Path(os.path.realpath(path)), 0
    folder = next(parent for parent in [*real.parents, real] if parent.exists())
    if real.is_symlink():
        code = errno.ELOOP
    elif real.is_dir():
        code = errno.EISDIR
    elif not folder.is_dir():
        code = errno.ENOTDIR
    elif path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only", str(path))
    elif not _is_device(path) and not os.access(folder, os.W_OK):
        code = errno.EACCES
    if code:
        raise OSError(code, os.strerror(code), str(path))


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Give a scratch path with the same ending, which takes the place of `path` on success.

    A symbolic link is followed, and a file that is replaced passes on its permissions. A pipe or a device, which
    cannot be replaced, is given as it is.
    """
    check_writable(path)
    if _is_device(path):
        yield path
        return
    real = path.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    scratch = real.with_name(f".{uuid.uuid4().hex[:8]}{''.join(path.suffixes[-2:])}")
    try:
        if earlier := real.stat() if real.exists() else None:
            scratch.touch(0o600)  # nobody else reads a private file while it is written
        yield scratch
        if earlier:
            for owner in (-1, earlier.st_gid), (earlier.st_uid, -1):
                with suppress(OSError, AttributeError):  # only root may give a file away, and Windows has no chown
                    os.chown(scratch, *owner)
            scratch.chmod(stat.S_IMODE(earlier.st_mode))
        scratch.replace(real)
    except OSError as error:
        raise OSError(error.errno, os.strerror(error.errno) if error.errno else str(error), str(path)) from error
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 atomically."""
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def printable(text: object) -> str:
    """Spell out control characters, which a terminal would obey."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], str(text))


def inert(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_formula else cell
