"""Fetches a release's source archive on first use, and trusts it only by its hash."""

import hashlib
import os
import re
from html import unescape
from http.client import HTTPException
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import urljoin
from urllib.request import urlopen

from milepost.records.errors import InputError
from milepost.tasks.upstream.pins import Release

INDEX = "https://pypi.org/simple"
SECONDS = 60
MAX_BYTES = 32 * 1024**2


def archive(project: str, release: Release) -> bytes:
    path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "milepost", "upstream", release.file)
    if path.is_file() and _is_right(content := path.read_bytes(), release):
        return content
    remedy = f"Set PIP_INDEX_URL to a mirror, or put the file at {path}."
    try:
        content = _get(links(project)[release.file])
    except (OSError, HTTPException, ValueError, KeyError) as error:
        # The index's address may hold a password, so only the system's own words are repeated.
        cause = getattr(error, "reason", None) or ("the index lacks it" if isinstance(error, KeyError) else "no answer")
        raise InputError(f"upstream: {release.file} could not be downloaded ({cause}). {remedy}") from None
    if not _is_right(content, release):
        raise InputError(f"upstream: the index's {release.file} is not the one that is pinned. {remedy}")
    path.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, delete=False) as partial:
        partial.write(content)
    os.replace(partial.name, path)
    return content


def links(project: str) -> dict[str, str]:
    """By file name."""
    page = f"{(os.environ.get('PIP_INDEX_URL') or INDEX).rstrip('/')}/{project}/"
    addresses = (urljoin(page, unescape(it)) for it in re.findall(r'href="([^"]+)"', _get(page).decode()))
    return {address.partition("#")[0].rpartition("/")[2]: address for address in addresses}


def _get(address: str) -> bytes:
    with urlopen(address, timeout=SECONDS) as reply:
        return bytes(reply.read(MAX_BYTES))


def _is_right(content: bytes, release: Release) -> bool:
    return hashlib.sha256(content).hexdigest() == release.sha256
