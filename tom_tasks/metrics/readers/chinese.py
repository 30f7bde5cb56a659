"""Puts the few words of a Chinese reply that choose or reject an option into English, for the same rules."""

import re
from collections.abc import Sequence


HAN = "\u4e00-\u9fff"
HAS_HAN = re.compile(f"[{HAN}]")
PUNCTUATION = str.maketrans("。、【】「」", ".,[]  ")
MARKED = r"(?=[\s\[(（\"“*]{0,6}(?:选项)?[A-Za-z])"
# The first that fits wins.
GLOSSES = {
    r"(?:无法|不能|难以|很难)(?:确定|判断|得知|回答|选择)|不确定": ", can not tell",
    r"(?:错误|不正确)的?(?:答案|选项)[是为]?": "not",
    r"(?:答案|选项|选择)(?:序号)?(?:应该|应当|应|可能|就)?(?:不是|并非)": ", answer is not",
    r"(?:答案|选择|(?<=[正确合适能佳的])选项)(?:序号)?(?:应该|应当|应|可能|就)?[是为][:：]?": ", answer is",
    r"(?:答案(?:序号)?|回答|答|结论)(?=\**[:：])": ", answer",
    rf"(?:不是|并非|而非|不应?该?选择?|排除|不可能是){MARKED}": ", not",
    rf"(?:我会?|应该?|故|所以|因此|最终)选择?{MARKED}": ", I choose",
    r"是?(?:不正确|不对|错误|错的|不太可能|不可能|不合理|不合适|不符合?|可以排除)的?": "is wrong",
    r"是?(?:正确|对的|最可能|最有可能|最合适|最合理|最符合|最佳)的?": "is correct",
    r"而是|但是|不过|然而": ", but",
    r"所以|因此|综上所述|综上|总之": ", so",
    r"因为|由于": "because",
    r"或者|还是|或": "or",
    r"如果|是否": "if",
    rf"选项|选择?{MARKED}": "option",
    rf"[和与]{MARKED}": "and",
    rf"(?:应该)?是{MARKED}": "is",
    r"项": "",
}
GLOSSED = re.compile("|".join(f"({pattern})" for pattern in GLOSSES))
ENGLISH = list(GLOSSES.values())
OTHER_WORDS = re.compile(f"[{HAN}]+")
LETTER_BEFORE_A_WORD = re.compile(rf"(?<![A-Za-z])A(?= ?[{HAN}])")  # Chinese has no article
EVERYDAY_WORD = re.compile(r".|.?[是不否没有对].?")  # an option that any sentence may hold
LABEL = re.compile(r"^\s*[A-O]\s*[.:：．、]\s*")


def in_english(reply: str, options: Sequence[str]) -> tuple[str, list[str]]:
    """The reply, and the options: each that is in Chinese becomes one word, in both."""
    names = [f"option{options.index(text)}x" if HAS_HAN.search(text) else text for text in options]
    forms = {
        form.strip().rstrip("。."): name
        for text, name in zip(options, names, strict=True)
        for form in (text, LABEL.sub("", text))
        if name != text
    }
    for form in sorted(forms, key=len, reverse=True):
        if EVERYDAY_WORD.fullmatch(form):
            alone = rf"(?:(?<![{HAN}])|(?<=答案[是为])){re.escape(form)}的?(?![{HAN}]|\s?[A-Z\[])"
            reply = re.sub(alone, f" {forms[form]} ", reply)
        else:
            reply = reply.replace(form, f" {forms[form]} ")
    reply = LETTER_BEFORE_A_WORD.sub(r"\g<0>)", reply)
    reply = GLOSSED.sub(lambda found: f" {ENGLISH[(found.lastindex or 1) - 1]} ", reply)
    return OTHER_WORDS.sub(" etc ", reply).translate(PUNCTUATION), names
