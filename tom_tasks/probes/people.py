"""Finds the people of a story, and says whether all of their names can be replaced."""

import re
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from itertools import combinations

from tom_tasks.metrics.question import Question, story_of
from tom_tasks.probes.genders import USUAL_GENDER, whole_words

CAPITALISED = re.compile(r"(?<![A-Za-z])[A-Z][A-Za-z]+")
IN_MID_SENTENCE = re.compile(r"[a-z,] ([A-Z][A-Za-z]+)")
SURNAMES = "Chen|Feng|Han|Huang|Li|Lin|Liu|Luo|Su|Wang|Wu|Xu|Yang|Zhang|Zhao|Zhou"
PINYIN_NAME = re.compile(rf"\b(?:(?:Xiao|{SURNAMES}) [A-Z][a-z]+|Xiao[a-z]+)\b")
# As in `Hope you slept well`, where one of the speakers is called Hope.
AS_A_WORD = r"(?<![a-z,] )\b{} (?:I|you|we|it|the|to|this|that|my|your)\b"
SHORTEST_NICKNAME, MISSPELT = 3, 0.8


def texts_of(questions: Iterable[Question]) -> list[str]:
    """What these questions tell and ask, each text once, without the benchmark's instructions."""
    parts = ((story_of(q), q.get("ask") or "", *q["choices"], q["target"]) for q in questions)
    return list(dict.fromkeys(text for texts in parts for text in texts))


def ordinary_words(questions: Iterable[Question]) -> set[str]:
    """A word that a task also writes in lower case is no name, if it only starts a sentence."""
    return set(re.findall(r"\b[a-z]+\b", "\n".join(texts_of(questions))))


def people_to_rename(questions: Sequence[Question], ordinary: Collection[str]) -> list[str]:
    """The questions are those of one story. It gives nobody if a renaming might miss a mention."""
    text = "\n".join(texts_of(questions))
    is_listed = "people" in questions[0]
    if is_listed:
        people = {person for question in questions for person in question["people"]}
    else:
        people = {*PINYIN_NAME.findall(text), *(USUAL_GENDER.keys() & CAPITALISED.findall(text))}
    if not people or any(_is_also_a_word(person, text, ordinary) for person in people):
        return []
    others = _other_proper_nouns(whole_words(people).sub("x", text), people, ordinary)
    if is_listed:
        is_safe = not any(_is_a_variant(word, people) for word in others)
    else:
        is_safe = not others and not _share_a_part(people)
    return sorted(people) if is_safe else []


def _is_also_a_word(person: str, text: str, ordinary: Collection[str]) -> bool:
    """In lower case, it may be the word, or the name as a careless writer left it."""
    if person.lower() not in ordinary:
        return False
    name = re.escape(person)
    return re.search(rf"\b{name.lower()}\b|{AS_A_WORD.format(name)}", text) is not None


def _other_proper_nouns(text: str, people: Collection[str], ordinary: Collection[str]) -> set[str]:
    parts_of_names = {part for person in people for part in person.split()}
    words = set(CAPITALISED.findall(text))
    unusual = {word for word in words if word.lower() not in ordinary}
    return unusual | set(IN_MID_SENTENCE.findall(text)) | (words & parts_of_names)


def _is_a_variant(word: str, people: Collection[str]) -> bool:
    """Whether it may be a nickname or a misspelling."""
    word, names = word.lower(), [person.lower() for person in people]
    is_short_form = len(word) >= SHORTEST_NICKNAME and any(name.startswith(word) for name in names)
    return is_short_form or bool(get_close_matches(word, names, n=1, cutoff=MISSPELT))


def _share_a_part(people: Collection[str]) -> bool:
    """Xiao Li may be Li Hua, or Xiaoli."""
    parts = [set(person.lower().removeprefix("xiao").split()) for person in people]
    return any(first & second for first, second in combinations(parts, 2))
