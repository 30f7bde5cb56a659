"""Finds the words that tell what a belief is about."""

import re


# Any belief can be told with these.
OF_MINDS = re.compile(
    r"belie[fv]|think|thought|know|knew|(?:un)?aware|underst|assum|likely|probabl"
    r"|convers|discuss|mention|talk|said|say|told|inform|thing"
)
# scikit-learn counts these among the common words, but one may be the whole answer.
NUMBER = re.compile(
    "one|two|three|four|five|six|eight|nine|ten|eleven|twelve|fifteen"
    "|twenty|forty|fifty|sixty|hundred"
)
STEM_LETTERS = 5
# Two of FANToM's beliefs on different matters seldom share more, and a paraphrase
# seldom shares less.
LEAST_OVERLAP = 0.15


def topic_words(text: str) -> set[str]:
    """Their stems, so that `bike` meets `biking`."""
    # scikit-learn takes a second to import, and few replies need it.
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return {
        re.sub(r"(?<=\w{3})(?:e?ing|ed|es|e|s)$", "", word)[:STEM_LETTERS]
        for word in re.findall(r"\w{3,}|\d+", text.lower())
        if (NUMBER.fullmatch(word) or word not in ENGLISH_STOP_WORDS)
        and not OF_MINDS.match(word)
    }


def is_on_topic(said: str, reference: str, ignored: str) -> bool:
    """Whether the shorter text has enough of the other's words, but for those of `ignored`."""
    left_out = topic_words(ignored)
    own, asked = topic_words(said) - left_out, topic_words(reference) - left_out
    if not asked:
        return True
    return len(own & asked) > LEAST_OVERLAP * min(len(own), len(asked))


def shares_a_detail(said: str, reference: str, given: str) -> bool:
    """Whether `said` has a word of the reference that the `given` text does not supply."""
    return bool(topic_words(said) & (topic_words(reference) - topic_words(given)))
