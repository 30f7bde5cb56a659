"""Reads which people a reply lists, leaving out those whom it names only to exclude them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from .text import read_answer, spaced


EVERYONE = (
    r"every(?:one|body)|all of them"
    r"|all (?:of )?(?:the )?(?:characters|participants|people)(?= [.!|,]|$| except| know| but)"
)
FINAL_LIST = re.compile(
    r"(?i)\b(?:answer|conclusion) (?:is|are|:) |\b(?:therefore|thus|so) , "
    r"|\b(?:I meant|it should be|(?:corrected|final|revised|full) list (?::|is)|who knows? [^.|]{0,150}are :) "
)
NOBODY = re.compile(
    r"(?i)(?:[|:] )*(?:nobody|no - one|no one|none|no characters?|unknown|unclear|n / a|can not)\b(?! else| but| other| except)"
)
# The numbers in `1. Ann, 2. Bob`.
INLINE_NUMBER = re.compile(r"(?: ,)?(?: and)?(?<!\|) \(? ?\d{1,2} [.)](?= )")
NAMES_ALONE = re.compile(r"(?i)(?:\W|\b(?:only|just|and)\b)*")
CROSS = re.compile("[✗✘❌]")
BULLET = re.compile(r"(?m)^ {0,8}[*•] ")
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
    r"|(?<!not )(?<!never )(?:unaware|uninformed|absent|away|left|missed|only heard|excluded|lacks?|false)\b"
    r"|(?:joined|arrived|came) (?:\w+ ){0,3}(?:later?|after\w*)\b)"
)
KNOWING = re.compile(
    r"(?i)\b(?:knows?|knew|aware|yes|true|present|heard|learn(?:ed|t)|took part|w(?:as|ere) there)\b"
)
# These say outright who knows. The other words of KNOWING and UNKNOWING only give circumstances.
OUTRIGHT = re.compile(
    r"(?i)\b(?:know\w*|knew|(?:un)?aware|uninformed|idea|yes|true|false|(?:in|ex)clude\w*|remove\w*)\b"
    r"|\b(?:not?|never)(?= [.,:)!/]| ?$)"
)
AMENDS = re.compile(
    r"(?i)\b(?:also|too|as well|so d(?:id|oes|o)|wait|actually|correction|sorry|on (?:reflection|second thought))\b"
)
# `joined later, but heard it`: what follows is the verdict, if it is said of the same people.
AFTER_ALL = re.compile(
    r"(?i)\bbut (?!(?:the|no\w*|others?|every\w+|it|this|that|only)\b)(.{6,})"
)
KNOWS_ONLY_PART = re.compile(r"(?i)\bknows?\b.*\bbut not (?:the|what|how|why|which)\b")
LIKEWISE = re.compile(r"(?i)\bso d(?:o|oes|id) $")
ONLY = re.compile(r"(?i)(?<!not )\b(?:only|just) $")
DOUBTED = re.compile(r"(?i)\b(?:whether|if) $")
CONTINUES = re.compile(r"(?i)(?:[,;]|\band|also|^) $")
OBJECT_OF = re.compile(r"(?i)\b(?:about|regarding|of|that|what|which|how|why) $")

Standing = Literal["listed", "excluded", "mentioned"]


class Said(NamedTuple):
    """What a sentence says of a name."""

    name: re.Match[str]
    standing: Standing
    # It lists the name or says who knows, and gives no mere circumstance.
    is_outright: bool
    ends_others: bool  # it is the first name after `only`


def read_names(
    reply: str, people: Sequence[str], everyone: Sequence[str] | None = None
) -> list[str]:
    """`everyone` are those whom that word means, if they are not all the `people`."""
    return read_answer(
        reply, lambda part: _read_names(part, people, everyone or people), amends=True
    )


def _read_names(part: str, people: Sequence[str], everyone: Sequence[str]) -> list[str]:
    text = spaced(BULLET.sub("- ", CROSS.sub(" not ", part)))
    text = INLINE_NUMBER.sub(" |", text)
    text = text.replace(": ( ", ": ")  # a field that holds a list is a heading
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
        settled: set[str] = set()  # no circumstance can change their standing
        for said in _all_said(stretch, pattern):
            if said.ends_others:
                standings = dict.fromkeys(standings, "excluded")
                settled.clear()
            meant: Sequence[str | None]
            if said.name[1]:
                meant = [forms.get(said.name[1].lower())]
            elif standings:
                continue  # `all of them` sums up those already named
            else:
                meant = everyone
            for person in filter(None, meant):
                is_weaker = said.standing == "mentioned" or (
                    person in settled and not said.is_outright
                )
                if not (is_weaker and person in standings):
                    standings[person] = said.standing
                if said.is_outright:
                    settled.add(person)
        says_nobody = NOBODY.match(stretch)
        wanted = (
            "listed" if says_nobody or "listed" in standings.values() else "mentioned"
        )
        listed = [person for person in people if standings.get(person) == wanted]
        if listed or says_nobody:
            return listed
    return []


def _all_said(text: str, pattern: re.Pattern[str]) -> Iterator[Said]:
    """Yields each match of a name, with whether the text lists, excludes or only mentions it.

    Once the text has given a list, the circumstances that it goes on to tell are commentary.
    """
    has_capitals = text != text.lower()
    heading = ""
    listed_any = has_given_list = False
    for line in _with_headings_joined(text.split(" | "), pattern):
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
            amends = AMENDS.search(sentence)
            for said in _in_sentence(sentence, groups, heading):
                listed_any = listed_any or said.standing == "listed"
                if amends:
                    yield said._replace(is_outright=said.standing != "mentioned")
                elif said.is_outright or not has_given_list:
                    yield said
            if groups and NAMES_ALONE.fullmatch(pattern.sub("", sentence)):
                has_given_list = has_given_list or (listed_any and not heading)
        if line.endswith(":") or not (pattern.search(line) or line.endswith(".")):
            heading = re.split(r"[.!?] ", line[-200:])[-1]


def _with_headings_joined(lines: list[str], pattern: re.Pattern[str]) -> list[str]:
    """In a review with a heading for each person, a heading and its paragraph become one item."""
    headings = {
        at
        for at, (line, below) in enumerate(pairwise(lines))
        if pattern.fullmatch(line.removesuffix(" :"))
        and not pattern.match(below.removeprefix("- "))
    }
    if len(headings) < 2:
        return lines
    return [
        f"{line} - {lines[at + 1].replace(' . ', ' , ')}" if at in headings else line
        for at, line in enumerate(lines)
        if at - 1 not in headings
    ]


def _in_sentence(
    sentence: str, groups: list[list[re.Match[str]]], heading: str
) -> Iterator[Said]:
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
        verdict = AFTER_ALL.search(after)
        if verdict and (KNOWING.search(verdict[1]) or UNKNOWING.search(verdict[1])):
            after = f" {verdict[1]}"
        standing = _standing(before, after, heading, standing, is_first)
        if standing:
            is_outright = standing != "mentioned" and _is_outright(before, after)
            is_only = standing == "listed" and bool(ONLY.search(before[-20:]))
            for found in group:
                yield Said(found, standing, is_outright, is_only and found is group[0])


def _said_in(after: str) -> str:
    """What is said of some people ends at a `but` or a `because`."""
    return REASON.split(TURN.split(after)[0])[0]


def _is_outright(before: str, after: str) -> bool:
    said = _said_in(after)
    if OUTRIGHT.search(said) or EXCLUDING.search(before[-40:]):
        return True
    if KNOWING.search(said) or UNKNOWING.search(said):
        return False
    # Nothing follows the names, so they are a list unless they end a sentence on something else.
    return bool(
        NAMES_ALONE.fullmatch(before)
        or before.endswith((": ", ", ", "and "))
        or "know" in before.lower()
    )


def _standing(
    before: str, after: str, heading: str, previous: Standing | None, is_first: bool
) -> Standing | None:
    """Judges a run of names by the words `before` and `after` it, up to the neighbouring runs.

    Returns None for names that are only used in passing.
    """
    said = _said_in(after)
    clause = before.rpartition(",")[2]
    lead = clause if is_first or before.endswith(": ") else ""
    bare = not re.search(r"\w", re.split(r"[(:/]| - ", said)[0])
    introduced = KNOWING.search(lead) or (lead.endswith(": ") and bare)
    if (
        EXCLUDING.search(before[-40:])
        or UNKNOWING.search(said)
        or KNOWS_ONLY_PART.search(after)
    ):
        return "excluded"
    if DOUBTED.search(before[-20:]):
        return None
    if KNOWING.search(said) or LIKEWISE.search(before[-20:]):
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
