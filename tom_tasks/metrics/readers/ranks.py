"""How firmly a reply gives an option at one place, judged by the words in a window of fixed size.

Texts here are lower-case and `spaced`.
"""

import re
from enum import IntEnum, auto
from typing import NamedTuple

from .views import View


WINDOW = 200
FILLER = (
    r"(?:(?:the|a(?! [,)])|an|in|inside|into|at|on|to|of|it|it's|is|be|that|option|choice|statement|letter|answer|still"
    r"|his|her|their|own|most|likely|probably|clearly|definitely|simply|just|therefore|thus|then|indeed"
    r"|[(:,=-]) ){0,7}"
)
SENTENCE_END = re.compile(r"[.!?|]")
CLAUSE_END = re.compile(
    r"[.!?|,;:] | - |\( (?=(?:it|s?he|they) )|\b(?:but|so|and|therefore|thus|hence|meaning|suggesting) "
)
UNDECIDED = re.compile(
    r"\b(?:whether|either|if|unless|unclear|uncertain|unsure|not (?:sure|clear|certain)|i do not know"
    r"|(?:hard|difficult|impossible) to|can not (?:be )?(?:say|tell|determined?))\b"
)
CHOOSE = r"(?:say|choose|pick|select|go (?:with|for)|opt for|answer|conclude|guess|recommend|bet on|vote for)"
INTENDING = r"(?:(?:\w+ly|ever|even|going|want|wish|be|inclined|able|dare|to) ){0,4}"
REFUSED = re.compile(
    rf"\b(?:not|never|neither|nor|than|instead of|as opposed to|no longer|unlike|rules? out) {FILLER}$"
    rf"|\b(?:over|eliminate) (?:option )?$|\bnot so much {FILLER}$"
    rf"|\b(?:not|never|hardly|refuse|decline|no reason|wrong|mistake|reluctant|unlikely) {INTENDING}{CHOOSE} {FILLER}$"
    rf"|\b(?:i|i'd|i'll|we)(?: \w+){{0,2}} (?:reject|avoid|exclude|discard|dismiss|eliminate)(?: \w+ing)? {FILLER}$"
    rf"|\b(?:nothing|no (?:evidence|support|basis))(?: \w+){{0,5}} (?:supports?|points to|for) {FILLER}$"
)
NEGATED = re.compile(
    r"\b(?:not(?! hesitate)|never|no longer|no idea|without(?! (?:a |any )?doubt)|unaware|unlikely"
    r"|(?<!no )(?<!without )(?<!without a )(?<!without any )doubt)"
    r" (?:(?!which |making )[\w'()]+ ){0,8}$|\bno (?:reason|(?:information|evidence) to)\b"
)
# What somebody has not noticed is so all the same.
UNNOTICED = re.compile(
    r"\b(?:unaware|not (?:know|reali[sz]e)(?:ing)?)\b(?! (?:if|whether)\b)"
)
# `less A than B` prefers B, which is the reverse of any other `than`.
LESSER = re.compile(
    r"\bless (?:likely |plausible |probable )?(?:[\w()]+ ){0,5}?(?<!rather )than (?=.{0,20}$)"
    r"|\bnot so much (?:[\w()]+ ){1,6}as "
)
DENIED = re.compile(
    r"(?:\) )?(?:(?:is|was|seems|looks|would be|must be|[:,(-]) (?:\w+ly |also )?"
    r"(?:wrong|incorrect|false(?! belief)|unlikely|less likely|implausible|ruled out|empty)\b"
    r"|(?:is|(?:can|should|must) (?:\w+ )?be) (?:\w+ly )?(?:ruled out|eliminated|excluded|rejected|dis(?:card|miss)ed)"
    r"|(?:is|was|does|can|would|could) not\b|(?:is|was) never\b|makes no sense"
    r"|would (?:only )?(?:be \w+|make sense|apply|hold) (?:only )?if\b)"
)
# A verdict after an option's label, in a reply that goes through the options: `B. Incorrect.`
LABEL_DENIED = re.compile(
    r"(?:\) )?(?:[.:-] )?(?:(?:is )?(?:wrong|incorrect|unlikely|not correct)(?= [.,;:|(-]| because|$)"
    r"|(?:this|that)(?: option| one| answer| choice)? (?:does not (?:fit|match|work|make sense)"
    r"|is (?:wrong|incorrect|unlikely|not (?:correct|right|supported|likely))))"
)
LABEL_CONFIRMED = re.compile(
    r"(?:\) )?\. (?:is |this is )?correct(?= [.,;:|(-]| because|$)"
)
# `each candidate answer:` heads a review of the options, and declares none of them.
NOT_ANY_ANSWER = (
    "(?<!each )(?<!every )(?<!candidate )(?<!possible )(?<!potential )(?<!other )(?<!alternative )"
    "(?<!wrong )(?<!incorrect )(?<!second best )(?<!next best )"
)
RUNNER_UP = re.compile(
    r"\b(?:(?:second|next) (?:best|most likely)|my second choice|runner up)\b"
)
DECLARED_BEFORE = re.compile(
    r"\b(?:(?:answer|conclusion|verdict|response)(?: [\w']+){0,6}? (?:is|be|was)"
    rf"|(?:my|best|final) choice is|{NOT_ANY_ANSWER}(?:answer|conclusion|verdict|response|above)(?: \( \w+ \))? [:=-]"
    r"|(?:^|(?<=\| ))(?:final )?answer(?= \|)"
    r"|(?:correct|right|best|better|likelier|(?:more|most) (?:likely|plausible|accurate))(?: \w+){0,5} (?:is|:)"
    r"|(?:i|i'd|i'll|we)(?: \w+){0,2} (?:say|choose|pick|select|go with|answer|conclude))"
    rf" (?:: )?(?:\| )?{FILLER}$"
)
DECLARED_AFTER = re.compile(
    r"(?:\) )?(?:is|seems|would be|must be|the|[:(-]) (?:(?:the|my|to|be|therefore|much|far|final) ){0,3}"
    r"(?:correct|right(?! (?:next|by|there|in|beside)\b)"
    r"|true|best|better|answer|likelier|(?:more|most) (?:likely|plausible|accurate))\b"
    r"|(?:\) )?(?:(?:fits|works|matches) (?:better|best)|makes (?:more|the most) sense)\b"
)
DISBELIEVED = re.compile(r"\bnot (?:\w+ )?(?:think|believe|say|mean)\b")
COUNTERFACTUAL = re.compile(r"^(?:if .*\b(?:had|were)\b|had |otherwise ).*\bwould\b")
CORRECTED = re.compile(
    rf"\b(?:actually|wait|correction|i mean|on second thoughts?|on reflection) (?:no , )?{FILLER}$"
    rf"|\b(?:sorry|oops|my mistake) , (?:it should )?{FILLER}$"
)
# In prose, these tell how things are, which need not be the answer.
STATE_OF_THINGS = re.compile(
    rf"(?:(?<!wait)(?<=[\w']) actually "
    rf"|\b(?:actually|so|therefore|thus|hence) (?:, )?(?:it is|it's) (?:in|on|at|inside) ){FILLER}$"
)
CONCLUDING = re.compile(
    r"\b(?:so|therefore|thus|hence|overall|consequently|conclusion|in short|answer|means)\b"
)
CONCLUDED = re.compile(
    rf"(?:{CONCLUDING.pattern}|\b(?:which|that|this) leaves(?: us with| only)?) {FILLER}$"
)
CONCEDED = re.compile(
    r"\b(?:(?:al)?though (?:in reality|in fact|the (?:true|real|actual))"
    r"|(?:but|(?:al)?though) the (?:correct|right) (?:location|place))\b[^,;]*$"
)
ASIDE = re.compile(
    r"\b(?:because|since|although|though|while|whereas|after|before|when|despite|making)\b"
)
NEW_SUBJECT = re.compile(r"(?<!where )\b(?:s?he|they)\b")
SOURCE = re.compile(rf"\b(?:from|out of) {FILLER}$")
# `... where he last saw it, which is the tub`: the option takes the place of the words that it spells out.
STAND_IN = re.compile(
    r"\b(?:where|wherever|place|location|spot|position|container|room)\b"
)
SPELLED_OUT = re.compile(
    rf"(?:\bwhich (?:[\w,]+ ){{0,4}}?(?:is|was|be) |\bnamely |\bthat is |\bi \. e \. |[,:(-] ){FILLER}$"
)
OPENS_SENTENCE = re.compile(rf"(?:(?:well|oh|ok|okay|sure|hmm|\d) )?{FILLER}")
CLOSES_CLAUSE = re.compile(r"(?:\) )?(?:$|[.!|,;:(-]|because|since|as )")


class Mention(NamedTuple):
    start: int
    end: int
    option: str
    # It can open a sentence as the answer, even with no pause after it.
    stands_alone: bool = False
    # It may be a word like any other, unless the reply makes a point of it.
    doubtful: bool = False


class Rank(IntEnum):
    """How firmly a mention gives its option as the answer, from weakest to strongest."""

    PASSING = auto()  # "It began in the box", where that was not asked
    BESIDE_THE_POINT = auto()  # "It is really in the box", where a belief was asked
    ASIDE = auto()  # "... after it went into the box"
    PLAIN = auto()
    # "Although she will look in the box, ...", or said of the thing asked about
    ON_TOPIC = auto()
    INFERRED = auto()  # "So it is in the box", which may or may not be what was asked
    FOCUSED = auto()  # in a clause about what was asked
    CONCLUDED = auto()  # "So she will look in the box"
    OPENING = auto()  # "The box. ..."
    DECLARED = auto()  # "The answer is the box"


def rank_of(text: str, mention: Mention, view: View | None) -> Rank | None:
    """Returns the mention's rank, or None if the reply only asks about it, doubts it or rejects it."""
    before = words_before(text, mention)
    after = text[mention.end + 1 : mention.end + WINDOW]
    sentence = sentence_before(text, mention)
    clause = main_clause(sentence) if view else CLAUSE_END.split(before)[-1]
    closes = bool(CLOSES_CLAUSE.match(after))
    # In prose, `It is in the box` may be background.
    states_a_fact = view and re.search(r"\b(?:is|it's)\b", sentence)
    opens = (
        OPENS_SENTENCE.fullmatch(sentence)
        and (closes or mention.stands_alone)
        and not states_a_fact
    )
    is_label = (
        not view and OPENS_SENTENCE.fullmatch(sentence) and "answer" not in sentence
    )
    if _is_rejected(before, sentence, after) or (
        is_label and LABEL_DENIED.match(after)
    ):
        return None
    ending = SENTENCE_END.search(after)
    if ending and ending[0] == "?" and not (opens and closes):
        return None
    if (
        COUNTERFACTUAL.match(sentence)
        or CONCEDED.search(sentence)
        or RUNNER_UP.search(sentence)
    ):
        return Rank.ASIDE
    if declared := DECLARED_BEFORE.search(before):
        preamble = CLAUSE_END.split(before[: declared.start()])[-1]
        return None if _is_doubted(preamble) else Rank.DECLARED
    if DECLARED_AFTER.match(after) or (is_label and LABEL_CONFIRMED.match(after)):
        return None if _is_doubted(clause) else Rank.DECLARED
    contrasted = not view and before.endswith(", but ")
    settled = (CORRECTED.search(before) or CONCLUDED.search(before)) and not (
        view and STATE_OF_THINGS.search(f" {sentence}")
    )
    if closes and (contrasted or settled):
        return Rank.DECLARED
    if opens:
        return Rank.OPENING
    if view and not view.is_belief and UNNOTICED.search(clause):
        return Rank.ASIDE
    if UNDECIDED.search(clause) or NEGATED.search(LESSER.sub("", clause)):
        return None
    if view:
        return _rank_in_prose(sentence, clause, CLAUSE_END.split(after + " ")[0], view)
    if ASIDE.search(clause) or SOURCE.search(clause):
        return Rank.ASIDE
    return Rank.CONCLUDED if CONCLUDING.search(sentence) else Rank.PLAIN


def _is_rejected(before: str, sentence: str, after: str) -> bool:
    outweighed = sentence.endswith("less ") and re.match(r"(?:\) )?than\b", after)
    refused = REFUSED.search(LESSER.sub("", before))
    return bool(outweighed or refused or DENIED.match(after))


def _is_doubted(clause: str) -> bool:
    return bool(UNDECIDED.search(clause) or DISBELIEVED.search(clause))


def _rank_in_prose(sentence: str, clause: str, rest: str, view: View) -> Rank:
    """Ranks a mention by whether its clause speaks of what was asked.

    A reply may tell of the past, the true state and several people's beliefs. `sentence`
    and `clause` end at the mention, and `rest` is the part of the clause after it.
    """
    subordinate = list(ASIDE.finditer(clause))
    own_words = clause[subordinate[-1].start() :] if subordinate else clause
    own_rest = NEW_SUBJECT.split(ASIDE.split(rest)[0])[0]
    told = view.told_by(own_words, own_rest, lead=sentence.removesuffix(clause))
    if told == "past":
        return Rank.PASSING
    if told == "other":
        return Rank.BESIDE_THE_POINT
    fits = told == "asked"
    on_topic = fits or view.thing in own_words.replace("'s ", " ").split()
    if SOURCE.search(clause):
        return Rank.ASIDE
    if subordinate:
        return Rank.ON_TOPIC if on_topic else Rank.ASIDE
    if fits and sentence.startswith(("wait ", "actually ", "correction ")):
        return Rank.DECLARED
    if CONCLUDING.search(sentence):
        return Rank.CONCLUDED if fits else Rank.INFERRED
    if fits:
        return Rank.FOCUSED
    return Rank.ON_TOPIC if on_topic else Rank.PLAIN


def words_before(text: str, mention: Mention) -> str:
    return text[max(0, mention.start - WINDOW) : mention.start]


def sentence_before(text: str, mention: Mention) -> str:
    return SENTENCE_END.split(words_before(text, mention))[-1].lstrip()


def main_clause(sentence: str) -> str:
    """The sentence's last clause or, if that only spells out an earlier one, that earlier one."""
    if spelled := SPELLED_OUT.search(sentence):
        stretch = re.split(r"; |\b(?:but|so|and) ", sentence[: spelled.start()])[-1]
        for clause in reversed(CLAUSE_END.split(stretch)):
            if stand_in := STAND_IN.search(clause):
                return clause[: stand_in.end() + 1]
    return CLAUSE_END.split(sentence)[-1]
