"""Fetches the benchmarks' files, each at a pinned version."""

import hashlib
import json
from pathlib import Path

import datasets
from huggingface_hub import hf_hub_download


def fetch(name: str, url: str, sha256: str, data_dir: str | None) -> Path:
    """The file `name` in the user's `data_dir`, or else the checked release."""
    if data_dir:
        return Path(data_dir, name)
    config = datasets.DownloadConfig(use_etag=False)  # the cache serves offline
    path = Path(datasets.DownloadManager(download_config=config).download(url))
    if hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
        raise ValueError(f"{path} is not the release. Delete it and run again.")
    return path


def fetch_from_hub(name: str, repo: str, revision: str, data_dir: str | None) -> Path:
    if data_dir:
        return Path(data_dir, name)
    _benchmark, _, file = name.partition("/")
    return Path(hf_hub_download(repo, file, repo_type="dataset", revision=revision))


def json_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
