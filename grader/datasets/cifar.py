"""CIFAR-10 (Alex Krizhevsky, "Learning Multiple Layers of Features from Tiny Images", 2009)."""

import hashlib
import os
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

from grader.datasets.images import PIXELS, TEST, TRAIN, Images, frozen
from grader.errors import GraderError

URL = "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz"
SHA256 = "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"
FOLDER = "cifar-10-batches-bin"
CLASS_NAMES = (
    *("airplane", "automobile", "bird", "cat", "deer"),
    *("dog", "frog", "horse", "ship", "truck"),
)
_RECORD = 1 + PIXELS
# Thresholds were measured on these very records, so any others would give wrong grades.
BATCHES = {
    "data_batch_1.bin": (TRAIN, "0993cf8b8e43bc207603aef9787006995746513f5e3fa5a52e06d1b069926330"),
    "test_batch.bin": (TEST, "8314c96d7cd65618193bab23acdd5d4c4af15bf6dd00a1781d55beedf3be1ef5"),
}


class MissingData(GraderError):
    """The images are not on this machine, or not whole."""


def cache() -> Path:
    return platformdirs.user_cache_path("numgrade") / "cifar"


def folder() -> Path:
    named = os.environ.get("GRADER_CIFAR10")
    if not named:
        return cache() / FOLDER
    path = Path(named).expanduser().absolute()
    return path / FOLDER if (path / FOLDER).is_dir() else path


def load(shipped: Path | None = None) -> Images:
    """The course's subset: the first 4,000 training and first 1,000 test images."""
    place = shipped if shipped and shipped.is_dir() else folder()
    train, test = (_records(place / name, *expected) for name, expected in BATCHES.items())
    return Images(
        X_train=frozen(train[:, 1:]),
        y_train=frozen(train[:, 0].astype(np.int64)),
        X_test=frozen(test[:, 1:]),
        y_test=frozen(test[:, 0].astype(np.int64)),
        class_names=CLASS_NAMES,
        stand_in=False,
    )


def subset_files() -> dict[str, bytes]:
    """The batches cut down to the course's subset, for taking to another machine."""
    return {name: _records(folder() / name, *known).tobytes() for name, known in BATCHES.items()}


def download(url: str = URL, sha256: str = SHA256) -> None:
    import pooch

    pooch.get_logger().setLevel("ERROR")
    members = [f"{FOLDER}/{name}" for name in BATCHES]
    try:
        pooch.retrieve(
            url,
            known_hash=f"sha256:{sha256}",
            fname="archive.tar.gz",
            path=cache(),
            processor=pooch.Untar(members=members, extract_dir="."),
            progressbar=True,
        )
    except ValueError as error:
        raise GraderError(f"The download from {url} fails its checksum. Try again.") from error
    except OSError as error:
        raise GraderError(
            f"CIFAR-10 could not be fetched from {url} ({type(error).__name__}). Check the "
            "connection and the disk, or unpack it yourself and set GRADER_CIFAR10 to its folder."
        ) from error
    (cache() / "archive.tar.gz").unlink()


def _records(path: Path, count: int, sha256: str) -> NDArray[Any]:
    fix = "Run `grader data` to fetch it"
    if os.environ.get("GRADER_CIFAR10"):
        fix = "Point GRADER_CIFAR10 at the binary batches, or unset it and run `grader data`"
    if not path.is_file():
        raise MissingData(f"CIFAR-10 is missing: there is no {path}. {fix}.")
    size = path.stat().st_size
    if size % _RECORD or size < count * _RECORD:
        raise MissingData(f"{path} is truncated, or not a binary CIFAR-10 batch. {fix}.")
    with path.open("rb") as file:
        data = file.read(count * _RECORD)
    if hashlib.sha256(data).hexdigest() != sha256:
        raise MissingData(f"{path} does not hold the official CIFAR-10 images. {fix}.")
    return np.frombuffer(data, np.uint8).reshape(count, _RECORD)
