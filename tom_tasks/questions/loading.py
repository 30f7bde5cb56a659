"""Pinned files -> shuffled questions, with a record of which data they came from."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tom_tasks.questions.question import Question, shuffled
from tom_tasks.utils.errors import DataError
from tom_tasks.utils.files import find_file, local_path, way_out
from tom_tasks.utils.formats import parse
from tom_tasks.utils.releases import DataFile
from tom_tasks.utils.signature import digest

logger = logging.getLogger(__name__)


class Loaded(NamedTuple):
    questions: list[Question]
    sha256: str
    origin: str


def load_files(files: Sequence[DataFile], build: Callable[..., list[Question]], data: str | None) -> Loaded:
    if data and (lacking := [f"{file.folder}/{file.name}" for file in files if not local_path(file, data)]):
        logger.warning(
            f"The data folder {data} lacks {', '.join(lacking)}, so the release is used in its place. "
            "If you meant your own copy, check its name and folder."
        )
    found = [find_file(file, data) for file in files]
    try:
        records = [parse(at.content, file.shape, str(at.path)) for file, at in zip(files, found, strict=True)]
        questions = build(*records)
        if not questions:
            raise DataError(f"{found[0].path}: it holds no questions")
    except DataError as error:
        named = (file for file, at in zip(files, found, strict=True) if str(error).startswith(str(at.path)))
        raise DataError(f"{error}. {way_out(next(named, files[0]))}") from error

    foreign = [at for at in found if at.origin != "release"]
    origin = foreign[0].origin if foreign else "release"
    if foreign:
        what = "the bundled sample" if origin == "sample" else ", ".join(str(at.path) for at in foreign)
        logger.warning(
            f"{files[0].folder}: {what} is not the release. Its scores are not the benchmark's, "
            "and the signature in the results says so."
        )
    sha256 = found[0].sha256 if len(found) == 1 else digest(at.sha256 for at in found)
    return Loaded(shuffled(questions), sha256, origin)


def load_generated(questions: list[Question]) -> Loaded:
    """The checksum covers what variants of one generated set share, so that they can be compared."""
    facts = (f"{q['question_id']}|{q['prompt'][: q['story_span'][1]]}|{q['target']}" for q in questions)
    return Loaded(shuffled(questions), digest(sorted(facts)), "generated")
