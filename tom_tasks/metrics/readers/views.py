"""What a question asks about (a belief, the past or the true state), and whether a clause speaks of that."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple


BELIEF = re.compile(
    r"\b(?:think\w*|thought|belie[fv]\w*|assum\w+|expect\w*|suppos\w+|imagin\w+|guess\w*|convinced|impression|perspective"
    r"|point of view|mind|as far as|last known|remembers?|according to (?!the)|attitude|feels?"
    r"|search\w*|look\w*|check\w*|(?:will|would|'ll|'d|going to) (?:\w+ )?(?:go|head|open|try))\b"
)
BEGINNING = re.compile(
    r"\b(?:beginning|initial\w*|original\w*|at first|start\w*|began|used to)\b(?! (?:location|place|position|spot))"
)
EARLIER = re.compile(
    rf"\b(?:before|previous\w*|prior|was (?:in|on|at))\b|{BEGINNING.pattern}"
)
TRUE_STATE = re.compile(
    r"\b(?:actual\w*|real(?:ly|ity)?|in fact|in truth|true|truly|now|current\w*|ends? up|ended up)\b"
)
LAST_STATE = re.compile(rf"{TRUE_STATE.pattern}|\b(?:ends?|final\w*|remains?)\b")
# What marks a question as asking for a view, and a clause as giving it. The first that fits wins.
ASKED = (
    (
        r"\b(?:search|look|perspective|think|believe|attitude)\b(?<!narrator's perspective)|^$",
        BELIEF,
    ),
    (r"\bbeginning\b", BEGINNING),
    (r"\bbefore\b", EARLIER),
    (r"", LAST_STATE),
)
FORMER_BELIEF = re.compile(
    r"\b(?:first|initially|originally) (?:\w+ ){0,2}(?:thought|thinks?|believe[sd]?|assume[sd]?)\b"
)
HEADING = re.compile(r"(?:\S+ ){1,6}[,:] ")  # `In reality, ...`
STANDPOINT = re.compile(
    r"perspective|point of view|\bmind\b|according to (?!the)|as far as"
)
OWN_OPINION = re.compile(
    r"\b(?:i|we) (?:\w+ )?(?:think|believe|guess|assume)\b|\bnarrator's (?:perspective|point of view)"
)
THINKER = re.compile(
    r"\b(\w+)(?: (?:will|would|still|also|then|\w+ly))* (?:thinks|believes|assumes|expects|(?<=will )\w+|(?<=would )\w+)\b"
)
NO_NAME = re.compile(
    r"(?:i|we|you|s?he|they|it|who|that|which|this|\w+ly|still|also|then|will|would|and|but|so)"
)
REFLEXIVE = re.compile(
    r"\b(?:himself|herself|themselves|personally|(?:his|her|their) own belief)\b"
)


class View(NamedTuple):
    cues: re.Pattern[str]
    people: tuple[str, ...]  # whom the question names
    thing: str  # what it asks the fullness or accessibility of

    @property
    def is_belief(self) -> bool:
        return self.cues is BELIEF

    def told_by(
        self, clause: str, rest: str = "", lead: str = ""
    ) -> Literal["asked", "past", "other"] | None:
        """Which view a clause gives, if it says. `rest` follows its option, and `lead` opens its sentence."""
        clause = OWN_OPINION.sub("", clause)
        if FORMER_BELIEF.search(clause):
            return "past"
        heading = OWN_OPINION.sub("", lead) if HEADING.fullmatch(lead) else ""
        if STANDPOINT.search(heading):
            clause = heading + clause
        for words in (clause, rest, heading):
            if BELIEF.search(words):  # whatever follows is what somebody believes
                is_asked = self.is_belief and not self._is_someone_elses(clause)
                return "asked" if is_asked else "other"
            if self.cues.search(words):
                return "asked"
            if TRUE_STATE.search(words):
                return "other"
            if BEGINNING.search(words):
                return "past"
        return None

    def people_in(self, clause: str) -> int:
        return len(set(self.people) & set(clause.replace("'s ", " ").split()))

    def _is_someone_elses(self, clause: str) -> bool:
        """Whether the clause tells of a belief that is not the one asked for."""
        if len(self.people) > 1 and REFLEXIVE.search(clause):
            return True  # what she thinks herself, where the question is what she thinks that he does
        thinker = THINKER.search(clause)
        if not thinker or NO_NAME.fullmatch(thinker[1]):
            return False
        before = clause[: thinker.start()]
        if re.search(r"\b(?:the|an?|my|your|his|her|its|their) (?:\S+ )?$", before):
            return False  # a noun, as in `the girl thinks`, may mean anyone
        return bool(self.people) and not self.people_in(clause)


@lru_cache(maxsize=256)
def view_of(question: str) -> View:
    cues = next(
        cues for asked, cues in ASKED if re.search(asked, question.replace("’", "'"))
    )
    people = {
        name.lower() for name in re.findall(r"(?<=[\w,] )[A-Z][^\W\d_]+", question)
    }
    thing = re.search(r"([^\W_]+)'s? (?:fullness|accessibility)", question)
    return View(cues, tuple(people), thing[1].lower() if thing else "")
