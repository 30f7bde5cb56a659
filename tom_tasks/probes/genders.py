"""First names by gender, and the gender that a story gives each of its people."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

import yaml

FEMALE, MALE, EITHER = "female", "male", "either"
NAMES: dict[str, list[str]] = {
    gender: names.split()
    for gender, names in yaml.safe_load(Path(__file__).with_name("names.yml").read_bytes()).items()
}
USUAL_GENDER = {name: gender for gender, names in NAMES.items() for name in names}
PRONOUNS = dict.fromkeys(("she", "her", "herself"), FEMALE) | dict.fromkeys(
    ("he", "him", "his", "himself"), MALE
)
PRONOUN = re.compile(rf"\b(?:{'|'.join(PRONOUNS)})\b", re.IGNORECASE)
SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
TURN = re.compile(r"\S+: ")  # In a conversation, `he` and `she` are never the speaker.
FEWEST_PRONOUNS, CLEAR_SHARE = 2, 0.8


def whole_words(words: Collection[str]) -> re.Pattern[str]:
    longest_first = sorted(words, key=len, reverse=True)
    return re.compile(rf"(?<![A-Za-z])(?:{'|'.join(map(re.escape, longest_first))})(?![A-Za-z])")


def genders_of(people: Collection[str], texts: Iterable[str]) -> dict[str, str]:
    """Where the pronouns and the name leave a doubt, it is `either`, since such a name contradicts no pronoun."""
    pronouns = _pronouns_after(people, texts)
    genders = {}
    for person in people:
        by_name = USUAL_GENDER.get(person, EITHER)
        counts = pronouns[person]
        by_pronouns, count = counts.most_common(1)[0] if counts else (EITHER, 0)
        if count < FEWEST_PRONOUNS or count < CLEAR_SHARE * counts.total():
            genders[person] = by_name
        elif by_name in (by_pronouns, EITHER):
            genders[person] = by_pronouns
        else:
            genders[person] = EITHER
    return genders


def _pronouns_after(people: Collection[str], texts: Iterable[str]) -> dict[str, Counter[str]]:
    """Counts those that follow a sentence in which only one person is named, up to the next name."""
    names = whole_words(people)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for paragraph in (line for text in texts for line in text.splitlines() if not TURN.match(line)):
        subject = None
        for sentence in SENTENCE_END.split(paragraph):
            if named := list(names.finditer(sentence)):
                subject = named[0][0] if len({name[0] for name in named}) == 1 else None
                sentence = sentence[named[0].end() :]
            if subject:
                counts[subject].update(PRONOUNS[word.lower()] for word in PRONOUN.findall(sentence))
    return counts
