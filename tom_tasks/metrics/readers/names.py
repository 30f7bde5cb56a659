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
# The numbers in `1. Ann, 2. Bob`.
INLINE_NUMBER = re.compile(r"(?: ,)?(?: and)?(?<!\|) \(? ?\d{1,2} [.)](?= )")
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
    # What follows the last `answer is` or `therefore,` is tried before the whole text.
    stretches = [text[markers[-1].end() :], text] if markers else [text]
    for stretch in stretches:
        standings: dict[str, Standing] = {}
        for found, standing in _standings(stretch, pattern):
            meant: Sequence[str | None]
            if found[1]:
                meant = [forms.get(found[1].lower())]
            elif standings:
                continue  # `all of them` sums up those already named
            else:
                meant = people
            for person in meant:
                if person and (standing != "mentioned" or person not in standings):
                    standings[person] = standing
        wanted = "listed" if "listed" in standings.values() else "mentioned"
        listed = [person for person in people if standings.get(person) == wanted]
        if listed:
            return listed
        if NOBODY.match(stretch):
            break
    return []


def _standings(
    text: str, pattern: re.Pattern[str]
) -> Iterator[tuple[re.Match[str], Standing]]:
    """Yields each match of a name, with whether the text lists, excludes or only mentions it."""
    has_capitals = text != text.lower()
    heading = ""
    listed_any = False
    for line in text.split(" | "):
        is_item = bool(
            re.match(rf"(?:- |\d+ [.)] )?(?:{pattern.pattern})", line, re.IGNORECASE)
        )
        is_dialogue = listed_any and re.match(
            rf"(?:{pattern.pattern}) : (?:\S+ ){{5}}", line, re.IGNORECASE
        )
        if is_dialogue and not KNOWING.search(line) and not UNKNOWING.search(line[:40]):
            return  # a base model carrying on the conversation
        if not is_item:
            heading = ""
        without_bullet = re.sub(r"^(?:- |\d+ [.)] )", "", line)
        for sentence in re.split(r"(?<=[.!?]) ", without_bullet):
            if sentence.endswith("?"):
                continue
            groups = _groups(sentence, pattern, has_capitals)
            for found, standing in _in_sentence(sentence, groups, heading):
                if standing == "listed":
                    listed_any = True
                yield found, standing
        if line.endswith(":") or not (pattern.search(line) or line.endswith(".")):
            heading = line[-200:]


def _in_sentence(
    sentence: str, groups: list[list[re.Match[str]]], heading: str
) -> Iterator[tuple[re.Match[str], Standing]]:
    standing: Standing | None = None
    for index, group in enumerate(groups):
        is_first = index == 0
        is_last = index == len(groups) - 1
        previous_end = 0 if is_first else groups[index - 1][-1].end()
        next_start = len(sentence) if is_last else groups[index + 1][0].start()
        before = sentence[previous_end : group[0].start()]
        after = sentence[group[-1].end() : next_start]
        if not is_last and after.endswith(": "):  # the next group's heading
            after = after.rpartition(",")[0]
        standing = _standing(before, after, heading, standing, is_first)
        if standing:
            for found in group:
                yield found, standing


def _standing(
    before: str, after: str, heading: str, previous: Standing | None, is_first: bool
) -> Standing | None:
    """Judges a run of names by the words `before` and `after` it, up to the neighbouring runs.

    Returns None for names that are only used in passing.
    """
    # What is said of these people ends at a `but` or a `because`.
    said = REASON.split(TURN.split(after)[0])[0]
    clause = before.rpartition(",")[2]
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
    if introduced or (bare and (is_first or continues)):
        return "listed"
    return "mentioned"


def _groups(
    sentence: str, pattern: re.Pattern[str], has_capitals: bool
) -> list[list[re.Match[str]]]:
    """Runs of names joined as a list. A comma after `X and Y` starts a new run."""
    groups: list[list[re.Match[str]]] = []
    closed = False
    for found in pattern.finditer(sentence):
        # In a reply that uses capitals, `will` and `summer` are no names.
        is_common_word = has_capitals and found[1] and found[1].islower()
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
