"""Find a benchmark file in SHIFTOD_DATA, or download it into the user's cache."""

import csv
import logging
import os
from functools import cache
from pathlib import Path

import pooch

from shiftod.errors import DownloadError, InputError

log = logging.getLogger(__name__)


@cache
def sources() -> dict[str, dict[str, str]]:
    """Each file's `sha256` and `url`."""
    with Path(__file__).with_name("downloads.csv").open(encoding="utf-8") as lines:
        return {row["file"]: row for row in csv.DictReader(lines)}


def find(name: str) -> Path | None:
    """The file's path, if it is on this machine."""
    folders = [os.environ.get("SHIFTOD_DATA"), pooch.os_cache("shiftod")]
    return next((path for folder in folders if folder and (path := Path(folder, name)).is_file()), None)


def fetch(name: str) -> Path:
    """The path of a file whose checksum is right."""
    if name not in sources():  # from a user's own entry
        if (own := find(name) or Path(name)).is_file():
            return own
        raise DownloadError(f"{name} is not here or in SHIFTOD_DATA, and datasets/downloads.csv has no URL for it.")
    checksum, url = sources()[name]["sha256"], sources()[name]["url"]
    cached = Path(pooch.os_cache("shiftod"), name)
    if path := find(name):
        if pooch.file_hash(str(path)) == checksum:
            return path
        if path != cached:
            raise InputError(f"{path} is damaged: its checksum is wrong. Delete it, or replace it with {url}")
    log.info("Downloading %s", name)
    pooch.get_logger().setLevel(logging.WARNING)
    advice = f"Try again, or save {url} as {name} in a folder, and name that folder in SHIFTOD_DATA."
    try:
        return Path(
            pooch.retrieve(url, checksum, cached.name, cached.parent, downloader=pooch.HTTPDownloader(timeout=30))
        )
    except ValueError:
        raise InputError(f"The download of {name} is damaged: its checksum is wrong. {advice}") from None
    except OSError as error:
        raise DownloadError(
            f"Could not download {name} into {cached.parent} ({type(error).__name__}). {advice}"
        ) from None
