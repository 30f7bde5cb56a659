"""Shortcuts written again, in several ways, from a question's text alone. They share no code with the generator."""

import re


def parts(doc):
    """The sentences that are no modifier's, the people asked about, and the words that mark the fact."""
    story, ask = doc["prompt"].split("\n")[0], doc["ask"]
    sentences = [s for s in story.removesuffix(".").split(". ") if not s.startswith("While this action")]
    people = re.findall(r"(?<!^)\b[A-Z][a-z]+\b(?! yes or no)", ask)
    subject = re.search(
        r"(?:search for the|know about|belief on|believes? that the) (.+?)(?: is | has |\?)", ask
    )[1]
    state = re.search(rf"{subject} (?:is|has) .*?(\w+)(?: on it)?\?", ask)
    return sentences, people, subject, state[1] if state else ""


def name_matching(person=-1, any_change=False, only_moves=False, aloud=True, fallback=0):
    def rule(doc):
        sentences, people, subject, state_word = parts(doc)
        state_word = "" if any_change else f" {state_word}"
        heard = [
            s
            for s in sentences
            if subject in s and state_word in s and (people[person] in s or (aloud and "out loud" in s))
        ]
        if doc["kind"] not in ("room", "container"):
            return doc["choices"][0 if heard else 1]
        heard = [s.partition(", leaving")[0] for s in heard if " moved " in s] if only_moves else heard
        places = [place for s in heard for place in doc["choices"] if place in s]
        return places[-1] if places else doc["choices"][fallback]

    return rule


def true_state(doc):
    sentences, _, subject, _ = parts(doc)
    places = [
        place for s in sentences if " moved " in s and subject in s for place in doc["choices"] if place in s
    ]
    return places[-1] if places else doc["choices"][0]


BLIND = {
    "first candidate": lambda doc: doc["choices"][0],
    "last candidate": lambda doc: doc["choices"][-1],
    "last mentioned": lambda doc: max(doc["choices"], key=doc["prompt"].split("\n")[0].rfind),
    "true state": true_state,
    "name matching": name_matching(),
    "name matching, of moves alone": name_matching(only_moves=True),
    "name matching, deaf to what is said aloud": name_matching(aloud=False),
    "name matching, or else the last place": name_matching(fallback=-1),
    "name matching, of any sentence on the object": name_matching(any_change=True),
}
OUTER = name_matching(person=0)
