"""Reads which people a reply lists, leaving out those whom it names only to exclude them."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from .text import read_answer, spaced


EVERYONE = (
    r"every(?:one|body)|all of them"
    r"|all (?:of )?(?:the )?(?:characters|participants|people)(?= [.!|,]|$| except| know| but)"
)
FINAL_LIST = re.compile(
    r"(?i)\b(?:answer|conclusion) (?:is|are|:) |\b(?:therefore|thus|so) , "
)
NOBODY = re.compile(
    r"(?i)(?:[|:] )*(?:nobody|no - one|no one|none|unknown|unclear|n / a|can not)\b(?! else| but| other| except)"
)
INLINE_NUMBER = re.compile(
    r"(?: ,)?(?: and)?(?<!\|) \(? ?\d{1,2} [.)](?= )"
)  # 1. Ann, 2. Bob
JOINT = re.compile(r"(?i) (?:, )?(?:(?:and|&|or|nor|/|as well as) )?")
REASON = re.compile(
    r"(?i)\b(?:because|since|as(?! well)|when|while|before|after|until|although|though)\b"
)
TURN = re.compile(
    r"(?i)\b(?:but|except|excluding|unlike|whereas|while|however)\b|(?:[,(]|and) not $|;"
)
EXCLUDING = re.compile(
    r"(?i)\b(?:not|except(?: for)?|excluding|without|unlike|other than|apart from|neither"
    r"|(?:everyone|everybody|all) but) (?:: )?$"
)
UNKNOWING = re.compile(
    r"(?i)\b(?:(?:not|never|no)(?= [.,:)!/]| ?$)|(?:not|never|no) (?:\w+ ){0,2}(?:know\w*|idea|aware|present"
    r"|there\b(?<!been there)|heard?|in\b|involved|part\w*|around|included|privy|told|informed|access|join\w*)"
    r"|(?<!not )(?<!never )(?:unaware|uninformed|absent|away|left|missed|excluded|lacks?|false)\b"
    r"|(?:joined|arrived|came) (?:\w+ ){0,3}(?:later?|after\w*)\b)"
)
KNOWING = re.compile(r"(?i)\b(?:knows?|knew|aware|yes|true|present|heard)\b")
DOUBTED = re.compile(r"(?i)\b(?:whether|if) $")
CONTINUES = re.compile(r"(?i)(?:[,;]|\band|so do(?:es)?|also|^) $")
OBJECT_OF = re.compile(r"(?i)\b(?:about|regarding|of|that|what|which|how|why) $")

Standing = Literal["listed", "excluded", "mentioned"]


def read_names(reply: str, people: Sequence[str]) -> list[str]:
    return read_answer(reply, lambda part: _read_names(part, people))


def _read_names(part: str, people: Sequence[str]) -> list[str]:
    text = INLINE_NUMBER.sub(" |", spaced(part))
    forms = {spaced(person).lower(): person for person in people if spaced(person)}
    if not forms:
        return []
    names = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w'])(?:({names})|{EVERYONE})(?![\w'])", re.IGNORECASE)
    markers = list(FINAL_LIST.finditer(text))
    for stretch in [text[marker.end() :] for marker in markers[-1:]] + [text]:
        standings: dict[str, Standing] = {}
        for found, standing in _standings(stretch, pattern):
            if not found[1] and standings:
                continue  # `all of them` sums up those already named
            for person in [forms.get(found[1].lower())] if found[1] else people:
                if person and (standing != "mentioned" or person not in standings):
                    standings[person] = standing
        wanted = "listed" if "listed" in standings.values() else "mentioned"
        if listed := [person for person in people if standings.get(person) == wanted]:
            return listed
        if NOBODY.match(stretch):
            break
    return []


def _standings(
    text: str, pattern: re.Pattern[str]
) -> Iterator[tuple[re.Match[str], Standing]]:
    heading, capitalised, listed_any = "", text != text.lower(), False
    for line in text.split(" | "):
        is_item = bool(
            re.match(rf"(?:- |\d+ [.)] )?(?:{pattern.pattern})", line, re.IGNORECASE)
        )
        is_dialogue = listed_any and re.match(
            rf"(?:{pattern.pattern}) : (?:\S+ ){{5}}", line, re.IGNORECASE
        )
        if is_dialogue and not KNOWING.search(line) and not UNKNOWING.search(line[:40]):
            return  # a base model carrying on the conversation
        heading = heading if is_item else ""
        for sentence in re.split(
            r"(?<=[.!?]) ", re.sub(r"^(?:- |\d+ [.)] )", "", line)
        ):
            if not sentence.endswith("?"):
                for found, standing in _in_sentence(
                    sentence, pattern, heading, capitalised
                ):
                    listed_any |= standing == "listed"
                    yield found, standing
        if line.endswith(":") or not (pattern.search(line) or line.endswith(".")):
            heading = line[-200:]


def _in_sentence(
    sentence: str, pattern: re.Pattern[str], heading: str, capitalised: bool
) -> Iterator[tuple[re.Match[str], Standing]]:
    groups = _groups(sentence, pattern, capitalised)
    standing: Standing | None = None
    for at, group in enumerate(groups):
        before = sentence[groups[at - 1][-1].end() if at else 0 : group[0].start()]
        after = sentence[
            group[-1].end() : groups[at + 1][0].start()
            if at + 1 < len(groups)
            else None
        ]
        if at + 1 < len(groups) and after.endswith(": "):  # the next group's heading
            after = after.rpartition(",")[0]
        standing = _standing(before, after, heading, previous=standing, is_first=not at)
        if standing:
            yield from ((found, standing) for found in group)


def _standing(
    before: str, after: str, heading: str, previous: Standing | None, is_first: bool
) -> Standing | None:
    """From the words since the last run of names, and up to the next. None for a name in passing."""
    said, clause = REASON.split(TURN.split(after)[0])[0], before.rpartition(",")[2]
    lead = clause if is_first or before.endswith(": ") else ""
    bare = not re.search(r"\w", re.split(r"[(:/]| - ", said)[0])
    introduced = KNOWING.search(lead) or (lead.endswith(": ") and bare)
    if EXCLUDING.search(before[-40:]) or UNKNOWING.search(said):
        return "excluded"
    if DOUBTED.search(before[-20:]):
        return None
    if KNOWING.search(said):
        return "listed"
    if OBJECT_OF.search(before[-20:]) or (REASON.search(clause) and not introduced):
        return None
    if UNKNOWING.search(lead if introduced else heading):
        return "excluded"
    continues = previous == "listed" and CONTINUES.search(before[-20:])
    return "listed" if introduced or (bare and (is_first or continues)) else "mentioned"


def _groups(
    sentence: str, pattern: re.Pattern[str], capitalised: bool
) -> list[list[re.Match[str]]]:
    """Runs of names joined as a list. A comma after `X and Y` starts a new run."""
    groups: list[list[re.Match[str]]] = []
    closed = False
    for found in pattern.finditer(sentence):
        is_common_word = (
            capitalised and found[1] and found[1].islower()
        )  # `will`, `summer`
        if is_common_word and not re.match(
            r" ,| and\b| \.$|$", sentence[found.end() : found.end() + 5]
        ):
            continue
        joint = groups and JOINT.fullmatch(
            sentence, groups[-1][-1].end(), found.start()
        )
        if joint and not (closed and joint[0] == " , "):
            groups[-1].append(found)
            closed = "and" in joint[0]
        else:
            groups.append([found])
            closed = False
    return groups
