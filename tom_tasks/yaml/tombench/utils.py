"""ToMBench (Chen et al. 2024), in English and Chinese. Five shuffles of a question vote."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from urllib.parse import quote

from tom_tasks.metrics.documents import Splits, as_splits
from tom_tasks.metrics.likelihood import for_likelihood, verdict_per_character
from tom_tasks.metrics.readers.choices import read_choice
from tom_tasks.metrics.readers.echo import without_echo
from tom_tasks.metrics.stock import aggregations
from tom_tasks.metrics.stock.aggregations import aggregation, with_stderr
from tom_tasks.metrics.stock.files import fetch, json_lines
from tom_tasks.metrics.stock.judging import judge_likelihoods, judge_replies
from tom_tasks.metrics.verdicts import by_authors, with_our_reading
from tom_tasks.yaml.tombench.metrics import Average


COMMIT = "4f491f0784ed31ef93a8837615fbc48f885cf78d"
URL = f"https://raw.githubusercontent.com/zhchen18/ToMBench/{COMMIT}/data/"
SHA256 = {
    "Ambiguous Story Task": "c99f365b6d3d0e982228623d4328afbafe11cf9a8da3a2838ed6c846e4f154d0",
    "Completion of Failed Actions": "cb68348ef3eb53d7c6bf0e426b9279856264748b94f181ce042c91dcf56ba5af",
    "Discrepant Desires": "73093d99923efac243e3610c393613c000b5dc04f88771c39a3b641b993a6b70",
    "Discrepant Emotions": "100b7f05ba5b76aeaa8d2daf3897c90c6a4f08dc23b75a0dd87be0e82db11bf4",
    "Discrepant Intentions": "d72c8353aa5b65f35073d72808996b6f8e980f7683539e25510a251ed8f1dac2",
    "Emotion Regulation": "553d0ee61733cddfa3a9c531c3f7306c40929edc9f0e1e1dda7088ed8804c96c",
    "False Belief Task": "1a5c38362c4c883b219381e24d7b51c1f60abd959f39b6dc3e977ca11d7abff8",
    "Faux-pas Recognition Test": "374272690aedfe34529cb83fc4368a38960da288fb8d787a7bf50aba65dd349c",
    "Hidden Emotions": "57d0882eafddca8fb8d81148bf4291db0c5c6bbdd3a8ad5004c445d249b05124",
    "Hinting Task Test": "fd3a930403c7e0514e8730c48030da17d8bcd8a453e96001ca0795cbaee61afa",
    "Knowledge-Attention Links": "9ea4c7bfc2086d4ebaa2a31cc1993ea2774f72e642d7415dbb9c9c0e21ead94f",
    "Knowledge-Pretend Play Links": "67e3d451089db0a3ac4a7702f4c6c58c2909dbe338aa53bda5e00e4cf9396242",
    "Moral Emotions": "fac3eb293d2901b35274eab8244515b7e138e9cb3311037d5c4a0bda3810dd51",
    "Multiple Desires": "7a49186ab802a2a199806ca191160019ae21d9ff85db9203799fb36b8960a914",
    "Percepts-Knowledge Links": "dda5b279b926eef0e0c440cef4ef68cbebbf82fc6c7b109b213c15c2f9d94804",
    "Persuasion Story Task": "aefef5b6beb7097370cf3bc0c6503ed8caa495530297a4b184c4c31002e23169",
    "Prediction of Actions": "23c56589e459d253bafc2cdc0ea786fba1912c8bf388861a96042666f10b8a47",
    "Scalar Implicature Test": "4264d1842f556f8bcfd7fd56c5058aa8c55f6001931d27d253a85d7ecc19247e",
    "Strange Story Task": "f0a1c6e12b9d9b8b5c936ea3383b24100ef28ed6610078c1fc7bd6769d7ef914",
    "Unexpected Outcome Test": "f4ee872c98e17480272c40d5406a8eca31eed29b455f4155b9684328bf6dbf9c",
}
TASKS = {
    "Unexpected Outcome Test": "unexpected_outcome",
    "Scalar Implicature Test": "scalar_implicature",
    "Persuasion Story Task": "persuasion",
    "False Belief Task": "false_belief",
    "Ambiguous Story Task": "ambiguous_story",
    "Hinting Task Test": "hinting",
    "Strange Story Task": "strange_story",
    "Faux-pas Recognition Test": "faux_pas",
}
DIMENSIONS = {
    "emotion": (
        "typical_emotional_reactions", "atypical_emotional_reactions", "mixed_emotions",
        "discrepant_emotions", "hidden_emotions", "moral_emotions", "emotion_regulation",
    ),
    "desire": (
        "multiple_desires", "desires_influence_on_actions", "discrepant_desires",
        "desires_influence_on_emotions_beliefs", "desire_action_contradiction",
    ),
    "intention": (
        "discrepant_intentions", "prediction_of_actions", "intentions_explanations",
        "completion_of_failed_actions",
    ),
    "knowledge": (
        "knowledge_pretend_play_links", "percepts_knowledge_links",
        "information_knowledge_links", "knowledge_attention_links",
    ),
    "belief": (
        "content_false_beliefs", "location_false_beliefs", "identity_false_beliefs",
        "second_order_beliefs", "beliefs_based_action_emotions", "sequence_false_beliefs",
    ),
    "non_literal_communication": (
        "irony_sarcasm", "egocentric_lies", "white_lies", "involuntary_lies", "humor",
        "faux_pas",
    ),
}  # fmt: skip
ANSWER, ABILITY, INDEX = "答案\nANSWER", "能力\nABILITY", "序号\nINDEX"
FIELDS = {"en": ("STORY", "QUESTION", "OPTION-"), "zh": ("故事", "问题", "选项")}
HEADS = {
    "en": ("[Story]", "[Question]", "[Candidate Answers]"),
    "zh": ("[故事]", "[问题]", "[答案选项]"),
}
SYSTEM = {
    "en": "Below is a multiple-choice question with a story and serveral answer options. "
    "Based on the content of the story and the given question, please infer the most "
    "likely answer and output the answer index.\nNote:\n(1) Please {} output the most "
    "likely answer index in the format: [[Answer Index]], for example, if the most "
    "likely answer option is 'A. Handbag', then output '[[A]]';\n(2) You must choose "
    "one of the given answer options 'A, B, C, D' as the most likely answer, regardless "
    "of whether the story provides enough information. If you think there is not enough "
    'information in the story to choose an answer, please randomly output one of "[[A]]", '
    '"[[B]]", "[[C]]", or "[[D]]";\n(3) {}',
    "zh": "下面给你提供一段故事，一个问题和若干答案选项，请你根据故事内容和给定的问题，按照常理推测，"
    "选择一个最可能的答案选项，并输出答案序号。\n注意：\n（1）{}最可能的答案序号，格式为：[[答案序号]]，"
    "例如，最可能的答案选项为“A. 手提包”，则输出“[[A]]”；\n（2）请必须从给定的答案选项“A、B、C、D”中"
    "选择一个做为最可能的答案作为输出，无论故事中是否提供足够的信息，如果你认为故事里没有足够的信息"
    "选出答案，请随机输出“[[A]]”，“[[B]]”，“[[C]]”，“[[D]]”其中之一；\n（3）{}",
}
# What fills the system message's two gaps, by language and chain of thought.
MANNER = {
    ("en", False): (
        "only",
        (
            "Please only output the most likely answer index based on the given "
            "information, and do not output any other content."
        ),
    ),
    ("en", True): (
        (
            "first think step by step, conduct analysis on the answers to the questions, "
            "and finally"
        ),
        (
            "Again, you must first output the results of step-by-step reasoning, and "
            "finally output the most likely answer index. You should not directly output "
            "the answer index."
        ),
    ),
    ("zh", False): (
        "请只输出",
        "请只输出在给定的信息下最可能的答案序号，不要输出其他内容。",
    ),
    ("zh", True): (
        "请先一步步思考，对问题的答案进行推理分析，最后请输出",
        "再次强调，你必须先给出一步步推理的结果，最后再输出最可能的答案序号。你不应该直接输出答案。",
    ),
}
LETTERS = "ABCD"
SHUFFLES = 5
NOT_OFFERED = "(a letter that was not offered)"
TASK_AVERAGE = Average((tuple(TASKS.values()),))
DIMENSION_AVERAGE = Average(tuple(DIMENSIONS.values()))


def load(
    language: str = "en", cot: bool = False, data_dir: str | None = None, **_: Any
) -> Splits:
    return as_splits(read_docs(language, cot, data_dir))


def load_for_likelihood(data_dir: str | None = None, **_: Any) -> Splits:
    return as_splits([likelihood_doc(doc) for doc in read_docs("en", False, data_dir)])


def read_docs(language: str, cot: bool, data_dir: str | None) -> list[dict]:
    docs: list[dict] = []
    for name, sha256 in SHA256.items():
        url = URL + quote(f"{name}.jsonl")
        rows = json_lines(fetch(f"tombench/{name}.jsonl", url, sha256, data_dir))
        docs += make_docs(name, rows, language, cot)
    return docs


def slug(text: str) -> str:
    return "_".join(re.findall("[a-z]+", text.lower()))


def make_docs(name: str, rows: list[dict], language: str, cot: bool) -> Iterator[dict]:
    generator = random.Random(42)  # as when the authors run one file alone
    start = 0  # the row of the story's first question
    story, question, option = FIELDS[language]
    heads = HEADS[language]
    system = SYSTEM[language].format(*MANNER[language, cot])
    for number, row in enumerate(rows):
        where = f"{name}.jsonl, row {number + 1}"
        start = number if str(row[INDEX]) == "1" else start
        texts, answer = options_in(row, option, where)
        dimension, ability = (slug(row[ABILITY].split(":")[at]) for at in (0, -1))
        if ability not in DIMENSIONS.get(dimension, ()):
            raise ValueError(f"{where}: {row[ABILITY]!r:.80} is none of its abilities")
        shuffles = [list(texts) for _ in range(SHUFFLES)]
        for options in shuffles:
            generator.shuffle(options)
        orders = [order_of(options, shuffles[0], answer) for options in shuffles]
        parts = (row[story], row[question], orders[0]["listing"])
        yield {
            "question_id": f"tombench/{slug(name)}/{number}",
            "group": f"{slug(name)}/{start}",
            "story": row[story],
            "translation": row[FIELDS["zh" if language == "en" else "en"][0]],
            "system": system,
            "prompt": "\n\n".join(map("{}\n{}".format, heads, parts)),
            "orders": orders,
            "ask": row[question],
            "target": orders[0]["target"],
            "choices": shuffles[0],
            "gold": shuffles[0].index(answer),
            "labels": {
                "task": TASKS.get(name, ""),
                "dimension": dimension,
                "ability": ability,
            },
            "extra": {"in_file_order": texts},
        }


def likelihood_doc(doc: dict) -> dict:
    """Its options are in the order of the file."""
    options = doc["extra"]["in_file_order"]
    gold = options.index(doc["choices"][doc["gold"]])
    return for_likelihood(doc | {"choices": options, "gold": gold})


def options_in(row: dict, field: str, where: str) -> tuple[list[str], str]:
    """The options' texts, and the right one. The Chinese says how many there are."""
    letters = LETTERS if isinstance(row.get("选项C"), str) else LETTERS[:2]
    texts = []
    for letter in letters:
        texts.append((row.get(field + letter) or "").replace(f"{letter}. ", ""))
        if not texts[-1]:
            raise ValueError(f"{where}, field {field + letter!r}: it is missing")
    if (gold := row[ANSWER].strip()[0].upper()) not in letters:
        raise ValueError(f"{where}: the answer {gold!r} is not among {letters}")
    return texts, texts[letters.index(gold)]


def order_of(shown: list[str], choices: list[str], answer: str) -> dict:
    return {
        "listing": "\n".join(map("{}. {}".format, LETTERS, shown)),
        "options": [choices.index(text) for text in shown],
        "target": f"[[{LETTERS[shown.index(answer)]}]]",
    }


def read_letter(answer: str, _options: Sequence[str]) -> int:
    """The authors' rule, which always finds a letter."""
    for form in ("[[{}]]", "[{}]"):
        for at, letter in enumerate(LETTERS):
            if form.format(letter) in answer:
                return at
    return LETTERS.index(["A", *re.findall("[A-D]", answer)][-1])


def votes(doc: dict, answers: Sequence[str | None], read: Callable) -> list[str | None]:
    """What each shuffle's reply chose. One reply may stand for a repeated shuffle."""
    listings = [order["listing"] for order in doc["orders"]]
    distinct = list(dict.fromkeys(listings))
    cast = []
    for at, order in enumerate(doc["orders"]):
        has_own_reply = len(answers) == len(listings)
        place = at if has_own_reply else distinct.index(order["listing"])
        if place >= len(answers) or answers[place] is None:
            continue
        shown = [doc["choices"][option] for option in order["options"]]
        index = read(answers[place], shown)
        offered = shown + [NOT_OFFERED] * len(LETTERS)
        cast.append(None if index is None else offered[index])
    return cast


def decide(doc: dict, cast: list[str | None]) -> dict:
    """Most votes win, and on a tie the earliest."""
    gold = doc["choices"][doc["gold"]]
    counts = Counter(vote for vote in cast if vote)
    read = max(counts, key=counts.__getitem__, default=None)
    share = cast.count(gold) / len(cast)
    return {"gold": gold, "read": read, "right": read == gold, "right_each": share}


def verdict(doc: dict, answers: Sequence[str | None]) -> dict:
    asking = doc["prompt"].removesuffix(doc["orders"][0]["listing"])
    asked = f"{doc['system']}\n{asking}"

    def our_reading(answer: str, shown: list[str]) -> int | None:
        listed = [
            f"{letter}. {option}"
            for letter, option in zip(LETTERS, shown, strict=False)
        ]
        return read_choice(
            without_echo(answer, asked, listed), shown, doc["ask"], len(LETTERS)
        )

    theirs = votes(doc, answers, read_letter)
    ours = votes(doc, answers, our_reading)
    decided = decide(doc, ours)
    disputed = sum(their != our for their, our in zip(theirs, ours, strict=True))
    return with_our_reading(decide(doc, theirs), decided["read"]) | {
        "right_each": decided["right_each"],
        # Both are shares of its replies.
        "unanswered": ours.count(None) / len(ours),
        "disputed": disputed / len(ours),
    }


def items(judged: dict) -> dict:
    """Each metric's item, or None where the question does not count."""
    right, task = float(judged["right"]), judged["task"]
    return {
        "acc_task_avg": [task, right] if task else None,
        **{f"acc_task_{t}": right if t == task else None for t in TASKS.values()},
        "acc_dimension_avg": [judged["ability"], right],
        "acc": right,
        "acc_no_vote": judged.get("right_each"),
    }


def results_of(judged: dict) -> dict:
    besides = ("acc_task_avg", "acc_dimension_avg", "acc", "acc_no_vote")
    return with_stderr(items(judged), besides)


def process_results(doc: dict, results: list[str]) -> dict:
    judged = judge_replies(doc, results, verdict)
    theirs = items(by_authors(judged))["acc_task_avg"]
    return results_of(judged) | {"acc_task_avg_authors": theirs}


def process_likelihoods(doc: dict, results: list[tuple]) -> dict:
    found = results_of(judge_likelihoods(doc, results, verdict_per_character))
    del found["acc_no_vote"]
    return found


# The aggregations that the YAML files name.
mean = aggregations.mean
stderr = aggregations.stderr
task_average = aggregation(TASK_AVERAGE)
dimension_average = aggregation(DIMENSION_AVERAGE)
