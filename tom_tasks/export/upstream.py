"""The hooks of an exported task. They are copied into its utils.py, so they use only lm-eval's core
dependencies, and stand in for our task class."""

import csv
import hashlib
import io
import json
import logging
import os
import tarfile
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import datasets
import numpy as np
from huggingface_hub import hf_hub_download

from tom_tasks.metrics.embedding import load_embedder
from tom_tasks.metrics.fantom import NEEDS_EMBEDDER, measure_beliefs
from tom_tasks.metrics.metric import Judgement, Metric
from tom_tasks.metrics.tinytom import ending_tokens
from tom_tasks.questions.question import Question, shuffled
from tom_tasks.utils.errors import DataError
from tom_tasks.utils.options import PUBLISHED_EMBEDDER
from tom_tasks.utils.records import Record, as_rows
from tom_tasks.utils.releases import DataFile

eval_logger = logging.getLogger(__name__)


def read_release(file: DataFile, folder: str | None) -> bytes:
    """The file from the user's folder if it is there, and otherwise the pinned download."""
    if folder and not Path(folder).is_dir():
        raise DataError(f"TOM_TASKS_DATA names {folder}, which is not a folder. Mend or unset it.")
    if folder and (local := Path(folder, file.folder, file.name)).is_file():
        content = local.read_bytes()
        if hashlib.sha256(content).hexdigest() != file.sha256:
            eval_logger.warning(f"{local} is not the release, so its scores are not the benchmark's.")
        return content
    if file.url:
        path = datasets.DownloadManager(download_config=datasets.DownloadConfig(use_etag=False)).download(
            file.url
        )
    else:
        path = hf_hub_download(file.hub_repo, file.name, repo_type="dataset", revision=file.hub_revision)
    content, pinned = Path(path).read_bytes(), file.archive_sha256 or (file.sha256_is_certain and file.sha256)
    if pinned and hashlib.sha256(content).hexdigest() != pinned:
        raise DataError(f"{path} is not the file pinned at {file.source}. Delete it and run again.")
    if not file.archive_sha256:
        return content
    with tarfile.open(path) as archive:
        member = archive.extractfile(next(entry for entry in archive if Path(entry.name).name == file.name))
        return member.read() if member else b""


def parse_release(file: DataFile, content: bytes) -> Record | list[Record]:
    text = content.decode("utf-8-sig")
    if file.shape == "csv":
        return as_rows(list(csv.DictReader(io.StringIO(text, newline=None))), file.name)
    if file.shape == "by_id":
        return Record(json.loads(text), file.name)
    is_list = text.lstrip().startswith("[")
    return as_rows(
        json.loads(text) if is_list else [json.loads(x) for x in text.split("\n") if x.strip()], file.name
    )


def load_docs(
    files: Sequence[DataFile],
    build: Callable[..., list[Question]],
    metadata: Mapping[str, Any],
    **fields: Any,
) -> dict[str, Any]:
    """`fields` go into every document: it is all that `process_results` gets to see."""
    folder = metadata.get("tom_data") or os.environ.get("TOM_TASKS_DATA")
    questions = build(*(parse_release(file, read_release(file, folder)) for file in files))
    return {"test": datasets.Dataset.from_list([{**question, **fields} for question in shuffled(questions)])}


def items_of(metrics: Mapping[str, Metric], doc: Question, verdict: Judgement) -> dict[str, Any]:
    judgement = {"kind": doc["kind"], **doc["labels"], **verdict}
    return {name: metric.pick(judgement) for name, metric in metrics.items()}


def aggregate(metric: Metric, items: Sequence[Any]) -> float | str:
    score = float(metric.score(np.array(metric.tally([item for item in items if item is not None]), float)))
    return "N/A" if np.isnan(score) else score


def embedder_fields(metadata: Mapping[str, Any]) -> dict[str, Any]:
    return {"embedder": metadata.get("tom_embedder", PUBLISHED_EMBEDDER)}


@lru_cache
def embedder_or_none(name: str) -> Any:
    try:
        return load_embedder(name)
    except Exception as error:  # the replies are paid for: score what can be scored
        eval_logger.warning(
            f"Leaving out the embedding metrics: sentence-transformers cannot load {name} ({error})."
        )
        return None


def with_embedder(
    metrics: Mapping[str, Metric], verdict: Callable, doc: Any, results: list
) -> dict[str, Any]:
    if (embedder := embedder_or_none(doc["embedder"])) is None:
        metrics = {name: metric for name, metric in metrics.items() if name not in NEEDS_EMBEDDER}
    margin = None if embedder is None else measure_beliefs(embedder, [doc], results)[0]
    return items_of(metrics, doc, verdict(doc, results[0], margin))


def tokenizer_fields(metadata: Mapping[str, Any]) -> dict[str, Any]:
    names = (metadata.get(key) for key in ("tom_tokenizer", "tokenizer", "pretrained"))
    revision = "main" if "tom_tokenizer" in metadata else metadata.get("revision", "main")
    return {
        "tokenizer": next((name for name in names if isinstance(name, str)), ""),
        "revision": str(revision),
    }


@lru_cache
def tokenizer_or_none(name: str, revision: str) -> Any:
    try:
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(name, revision=revision)
    except Exception as error:  # the likelihoods are paid for: score what can be scored
        eval_logger.warning(f"Leaving out acc_token_norm; name a tom_tokenizer in --metadata ({error}).")
        return None


def with_tokenizer(
    metrics: Mapping[str, Metric], verdict: Callable, doc: Any, results: list
) -> dict[str, Any]:
    if (tokenizer := tokenizer_or_none(doc["tokenizer"], doc["revision"])) is None:
        metrics = {name: metric for name, metric in metrics.items() if name != "acc_token_norm"}
    requests = [(doc["prompt"], f" {ending}") for ending in doc["choices"]]
    tokens = None if tokenizer is None else ending_tokens(tokenizer, requests)
    return items_of(metrics, doc, verdict(doc, [result[0] for result in results], tokens))
