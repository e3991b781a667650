"""Finds a corpus file in the data folder, or downloads it there."""

import hashlib
import os
from pathlib import Path

import platformdirs

from ecpec_jax.errors import EcpecError


def data_folder() -> Path:
    configured = os.environ.get("ECPEC_DATA_DIR")
    return Path(configured).expanduser() if configured else platformdirs.user_cache_path("ecpec_jax") / "data"


def sha256_of(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise EcpecError(f"{path} cannot be read: {error.strerror}") from None


def fetch(relative_path: str, url: str, sha256: str) -> Path:
    """The checked file. One that is present but different is the user's, so it is never overwritten."""
    path = data_folder() / relative_path
    if not os.path.exists(path):
        _download(url, sha256, path)
    elif sha256_of(path) != sha256:
        raise EcpecError(
            f"{path} is not the published file (its SHA-256 differs): move it away to have {url} downloaded, "
            "or pass your own data as data.train"
        )
    return path


def _download(url: str, sha256: str, path: Path) -> None:
    import pooch

    try:
        pooch.retrieve(url, f"sha256:{sha256}", fname=path.name, path=path.parent, progressbar=True)
    except (OSError, ValueError) as error:
        if isinstance(error, ValueError):
            reason = "what arrived has the wrong SHA-256"
        elif error.strerror:  # from the file system; network errors have none
            reason = f"{path.parent} cannot be written to"
        else:
            reason = "the address cannot be reached"
        raise EcpecError(
            f"cannot download {url} ({reason}): put that file in {path.parent}, or set ECPEC_DATA_DIR to a folder "
            "that has it, or try the packaged corpus with --config.data.corpus=sample"
        ) from None
