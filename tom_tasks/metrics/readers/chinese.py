"""Puts the few words of a Chinese reply that choose or reject an option into English, for the same rules."""

import re
from collections.abc import Sequence


HAN = "\u4e00-\u9fff"
HAS_HAN = re.compile(f"[{HAN}]")
PUNCTUATION = str.maketrans("。、：【】「」", ".,:[]  ")
# The traditional characters of the words below.
SIMPLIFIED = str.maketrans(
    "選項錯誤確為應該當並擇無難斷適與較據沒會對終綜總於還則論題問號結過準貼說測釋顯實關腳慮議這個來現證將傾認講設覺餘備",
    "选项错误确为应该当并择无难断适与较据没会对终综总于还则论题问号结过准贴说测释显实关脚虑议这个来现证将倾认讲设觉余备",
)
MARKED = r"(?=[ \[(（\"“*]{0,6}(?:选项)?[A-Za-z])"
LETTER = r"[\s\[(（\"“*]{0,6}(?:选项)?\s?[A-Za-z][\s\])）\"”*]{0,6}(?:选?项)?"
# What may stand between an option and the verdict on it.
LEAD = (
    r"(?:的?(?:说法|描述|解释|推测|内容)|这个?(?:选项|答案|说法))?"
    r"(?:明显|显然|也|都|则|就|完全|并|肯定|一定|似乎|看起来|应该|同样|才){0,3}是?"
)
FITTING = "(?:正确|合理|合适|符合|恰当|准确|贴切|可能|成立)"
UNFITTING = (
    rf"不(?:太|够|大|是很|怎么)?(?:{FITTING}|对|符)|不是(?:正确|最佳)的?(?:答案|选项|选择)|错误|错的|错了|有误|站不住脚"
    rf"|[说讲]不通|(?:可以?|应该?|被)排除(?!掉?{MARKED})|(?:没有|缺乏|缺少|毫?无)[{HAN}]{{0,4}}?(?:依据|根据|证据|道理|支持)"
    rf"|[与和跟][{HAN}]{{1,8}}?(?:不相?符合?|不一致|相?矛盾|无关)|的?可能性(?:不大|不高|[较很最更][小低])"
)
# The first that fits wins.
GLOSSES = {
    r"(?<=[\[【])故事(?=[\]】])": "Story",
    r"(?<=[\[【])问题(?=[\]】])": "Question",
    r"[\"“'](?:最终|正确)?(?:答案|回答|选项|选择|结果)(?:序号)?[\"”'](?=\s?[:：])": '"answer"',
    r"(?:更正|纠正|订正)(?:一下)?[:：]?|我(?:说|选|弄|搞|看)错了": " correction:",
    r"(?:无法|不能|难以|很难)(?:确定|判断|得知|回答|选择)|不确定": ", can not tell",
    r"(?:[各每][一个]{0,2}|候选|备选|其[他它余])的?答案": "each option",
    r"(?:如果|假[设如定]|若|要是)(?:答案[是为]|选择?)": "if the answer is",
    rf"不(?:认为|觉得|相信)(?:答案)?(?:应该|会)?[是为选]?{MARKED}": ", not",
    rf"(?:没有?|不|未|无法)[{HAN}]{{0,6}}?支持{MARKED}": ", not",
    rf"不(?:会|太)?(?:感到|觉得|感觉到?)?{MARKED}": ", not",
    rf"(?:不得不|不如)选择?{MARKED}|没有比(?={LETTER}更)": ", I choose",
    rf"与其(?:选择?|说是?){MARKED}": ", rather than",
    rf"只?剩下?的?(?:是|只有)?{MARKED}": ", which leaves",
    r"(?:应该|应当|其实)是(?=[ \[(（*]{0,6}(?:选项)?[A-O])": ", answer is",
    r"(?:错误|不正确)的?(?:答案|选项)[是为]?": "not",
    r"(?:答案|选项|选择)(?:序号)?(?:应该|应当|应|可能|就)?(?:不是|并非)": ", answer is not",
    r"(?:答案|选择|(?<=[正确合适能佳的])选项)(?:序号)?(?:应该|应当|应|可能|就)?[是为][:：]?": ", answer is",
    r"(?:答案(?:序号)?|回答|答|结论)(?=\**[:：])": ", answer",
    rf"(?:不是|并非|而非|排除掉?|不太?(?:可能|会|应该?)是){MARKED}": ", not",
    rf"(?:不(?:会|能|要|可以?|可能|应[该当]?|该|想|愿意?|建议|倾向于?)?|别|拒绝)(?:选择?|考虑){MARKED}": ", not",
    rf"(?:比(?={LETTER}(?:更加?)?(?:不|差))|不如{MARKED})": "is wrong,",
    rf"[与和跟](?={LETTER}相[比较])|(?:相[比较]于?|比起){MARKED}": ", rather than",
    rf"比{MARKED}|(?:优于|好于|胜过){MARKED}": "is better than",
    rf"(?:我会?|应该?|故|所以|因此|最终)选择?{MARKED}": ", I choose",
    rf"{LEAD}(?:{UNFITTING})的?": "is wrong",
    rf"{LEAD}(?:正确|对的|最佳|[最更](?:有|为|加)?{FITTING}|更好)的?": "is correct",
    r"而是|但是?|不过|然而": ", but",
    r"(?<!之)所以|(?<![会不而并])因此|综上所述|综上|总之": ", so",
    r"因为|由于": "because",
    r"或者|还是|或": "or",
    r"如果|假[设如]|是否": "if",
    r"(?<=[A-O])选项": "",
    rf"选项|选择?{MARKED}": "option",
    rf"[和与]{MARKED}": "and",
    rf"(?:应该)?是{MARKED}": "is",
    r"项": "",
}
GLOSSED = re.compile("|".join(f"({pattern})" for pattern in GLOSSES))
ENGLISH = list(GLOSSES.values())
OTHER_WORDS = re.compile(f"[{HAN}]+")
# Chinese has no article, so this `A` is always a letter.
LETTER_BEFORE_A_WORD = re.compile(rf"(?<![A-Za-z])A(?= ?[{HAN}])")
# An option that is so short and common that any sentence may hold it.
EVERYDAY_WORD = re.compile(r".|.?[是不否没有对].?")
LABEL = re.compile(r"^\s*[A-O]\s*[.:：．、]\s*")


def in_english(reply: str, options: Sequence[str]) -> tuple[str, list[str]]:
    """Returns the reply and the options in English words.

    Each Chinese option is replaced by one made-up word, such as `option2x`, in both.
    """
    names = [
        f"option{options.index(text)}x" if HAS_HAN.search(text) else text
        for text in options
    ]
    forms = {
        form.strip().rstrip("。.").translate(SIMPLIFIED): name
        for text, name in zip(options, names, strict=True)
        for form in (text, LABEL.sub("", text))
        if name != text
    }
    reply = reply.translate(SIMPLIFIED)
    for form in sorted(forms, key=len, reverse=True):
        if EVERYDAY_WORD.fullmatch(form):
            alone = rf"(?:(?<![{HAN}])|(?<=答案[是为])){re.escape(form)}的?(?![{HAN}]|\s?[A-Z\[])"
            reply = re.sub(alone, f" {forms[form]} ", reply)
        else:
            reply = reply.replace(form, f" {forms[form]} ")
    reply = LETTER_BEFORE_A_WORD.sub(r"\g<0>)", reply)
    reply = GLOSSED.sub(lambda found: f" {ENGLISH[(found.lastindex or 1) - 1]} ", reply)
    return OTHER_WORDS.sub(" etc ", reply).translate(PUNCTUATION), names
