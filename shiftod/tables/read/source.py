"""A file's bytes and text, within the limit on size."""

import gzip
import io
import re
import sys
import zipfile
import zlib
from pathlib import Path
from typing import IO

from shiftod.errors import InputError
from shiftod.tables.table import STREAM

LARGEST_FILE = 2**31 - 1  # bytes, unpacked
CELL_BYTES = 8  # what a cell takes as a number, however tightly its file packs it

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# What Windows-1252 makes of UTF-8's letters and punctuation, as in "Ã©". No language writes these.
_GARBLED = re.compile(
    rb"[\xc2-\xc5\xce-\xd1][\x80-\xbf]|(?:\xe1[\xba\xbb]|\xe2[\x80-\x9f]|\xf0\x9f)[\x80-\xbf]"
    rb"|(?:[\xd2-\xdb][\x80-\xbf]|[\xe0-\xed][\x80-\xbf]{2}){2}"
)


def check_size(path: Path, size: float) -> None:
    """Refuse a file that is, or would unpack to, too many bytes."""
    if size > LARGEST_FILE:
        raise InputError(f"{path} holds over 2 GiB unpacked, the limit for one file. Split it, or use the Python API.")


def open_zip(content: bytes, path: Path) -> zipfile.ZipFile:
    """An archive whose members, by its own directory, are within the limit."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    check_size(path, sum(member.file_size for member in archive.infolist()))
    return archive


def _drain(stream: IO[bytes] | gzip.GzipFile, path: Path) -> bytes:
    content = io.BytesIO()
    while content.write(stream.read(2**24)):
        check_size(path, content.tell())
    return content.getvalue()


def read_bytes(path: Path) -> bytes:
    """All of a file or of standard input, unpacked if it is gzipped."""
    if path == STREAM:
        content = _drain(sys.stdin.buffer, path)
    else:
        check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            content = file.read() if path.is_file() else _drain(file, path)
    if path.suffix.lower() != ".gz" and not content.startswith(b"\x1f\x8b"):
        return content
    try:
        with gzip.open(io.BytesIO(content)) as packed:
            # The last four bytes give the size, but only modulo 4 GiB and if nothing was cut off.
            stated = int.from_bytes(content[-4:], "little")
            if LARGEST_FILE < stated < 1032 * len(content):  # gzip packs no tighter
                raise InputError(f"{path} is cut off, or holds over 2 GiB unpacked, the limit for one file.")
            return _drain(packed, path)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not a whole gzip file: {error}.") from None


def decode(content: bytes, path: Path, named: str | None) -> tuple[str, str]:
    """The text and its encoding. No byte is ever replaced or dropped."""
    import chardet  # only for text, as it takes a while

    encoding = named or chardet.detect(content, max_bytes=len(content), include_encodings=_ENCODINGS)["encoding"]
    encoding = named or ("utf-8" if encoding in (None, "ascii") else str(encoding))
    try:
        if not named and encoding == "Windows-1252" and _GARBLED.search(content):
            content.decode("utf-8")  # it is damaged UTF-8, and this finds the place
        return content.decode(encoding), encoding.upper().replace("WINDOWS", "Windows")
    except LookupError:
        raise InputError(f"Unknown encoding {named!r}. Use a name such as utf-8, utf-16 or windows-1250.") from None
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding.replace("charmap", "latin-1"), "replace")
        line = max(before.count("\n"), before.count("\r")) + 1
        raise InputError(
            f"{path}, line {line}: the byte 0x{error.object[error.start]:02x} is not {named or error.encoding}. "
            "Mend it, or name the file's encoding with --encoding. If the file is binary, save it as CSV or xlsx."
        ) from None
