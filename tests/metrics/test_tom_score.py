"""tom_score is the share of questions that a model knows, whatever it does blindly on the rest."""

import json
from functools import cache
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import ScriptedLM, evaluate, load_task, real_data, scores, task_manager
from tom_tasks.metrics.groups import Member, group_difference, group_estimate
from tom_tasks.metrics.likelihood import likeliest
from tom_tasks.metrics.roles import among, by_position
from tom_tasks.metrics.statistics import by_story, estimate, paired_difference
from tom_tasks.metrics.tom_score import SHARE_KNOWN
from tom_tasks.yaml.tinytom.utils import FILE as TINYTOM_FILE

# BIP-ALM's planner reads the story itself, so no model in it is blind.
TASKS = sorted(set(task_manager().all_subtasks) - {"mmtom_qa_bipalm"})
QUICK = (
    "fantom_short",
    "opentom",
    "mmtom_qa_mc",
    "exploretom",
    "tomi",
    "hitom_mc",
    "bigtom_control",
    "tombench",
)
WORDS = ("yes", "no", "a", "B", "neutral", "equally full", "Everyone", "Nobody", "does not know about it")
ASKED = 1500


def row_of(story, number, roles):
    return {"story_id": str(story), "question_id": f"{story}/{number}", "tom_score": roles}


def score_of(rows):
    return estimate(SHARE_KNOWN, "tom_score", by_story(rows))


def covers(found, truth):
    low, high = found.interval()
    return low <= truth <= high


def answered(gold, chosen, roles=("yes", "no"), kind="belief"):
    return among(kind, roles, {"gold": gold}, chosen)


def test_the_definition_on_a_worked_case():
    # Of three questions whose answer is yes and one whose answer is no, it gets two and one.
    rows = [row_of(at, 0, answered(*pair)) for at, pair in enumerate([(0, 0), (0, 0), (0, 1), (1, 1)])]
    gained, possible = 3 - (3 * 2 + 1 * 2) / 4, 4 - (3 * 3 + 1 * 1) / 4
    assert score_of(rows).value == pytest.approx(gained / possible)
    # A kind with one right role adds nothing.
    rows += [row_of(at, 1, answered(0, at % 2, kind="memory")) for at in range(4)]
    assert score_of(rows).value == pytest.approx(gained / possible)


def test_options_that_share_a_role_share_its_luck():
    roles = ("real", "other", "other")
    rows = [row_of(at, 0, answered(*pair, roles)) for at, pair in enumerate([(0, 0), (1, 1), (1, 2), (2, 2)])]
    assert score_of(rows).value == pytest.approx((3 - (1 * 1 + 1.5 * 3) / 4) / (4 - (1 * 1 + 1.5 * 3) / 4))


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from([0, 1, 2, None]), st.booleans()), max_size=30))
def test_the_score_lies_between_minus_one_and_one(answers):
    roles = {True: ("first", "real", "other"), False: ("real", "other", "other")}
    rows = [
        row_of(at, 0, answered(gold, chosen, roles[is_three]))
        for at, (gold, chosen, is_three) in enumerate(answers)
    ]
    assert -1 - 1e-9 <= score_of(rows).value <= 1 + 1e-9


def test_with_nothing_possible_it_is_zero_and_has_no_error():
    assert score_of([])[:2] == score_of([row_of(at, 0, answered(0, 0)) for at in range(9)])[:2] == (0, None)


def test_a_tie_is_no_answer():
    assert [likeliest("abc", 0, tied)["chosen"] for tied in ([-1, -1, -2], [-1, -2, -2])] == [None, 0]

    def ties_where_the_first_is_right(request):
        return -1.0 if request.doc["gold"] in (0, request.idx) else -2.0

    model = ScriptedLM(likelihood=ties_where_the_first_is_right)
    found = scores(evaluate("mmtom_qa_mc", model), "mmtom_qa_mc")
    assert found["tom_score"] < 0.7 < found["acc"] == 1


@pytest.mark.parametrize(
    "names", [["red", "a box"], "AB", ["(a)", "(b)"], ["a) red", "b) a box"], ["kept", "moved"]]
)
def test_a_benchmark_that_names_no_roles_gives_a_constant_answer_nothing(names):
    def score(answer):
        rows = []
        for at in range(30):
            question = {"kind": "any", "choices": ["red", "a box"], "gold": at % 2}
            gold, read = names[at % 2], answer(at)
            rows.append(
                row_of(at, 0, by_position(question, {"gold": gold, "read": read, "right": gold == read}))
            )
        return score_of(rows).value

    assert (score(lambda _: names[0]), score(lambda at: names[at % 2])) == (0, 1)


def test_open_questions_count_by_their_accuracy():
    question = {"kind": "open", "choices": [], "gold": -1}
    rows = [row_of(at, 0, by_position(question, {"right": at < 3})) for at in range(4)]
    assert score_of(rows).value == 0.75


class Answers:
    """A task's real questions, with the item that each possible response gives."""

    def __init__(self, name, data):
        task = load_task(name, data, tom_stories=150)
        self.scorer, benchmark = task.scorer, task.benchmark
        counted = (q for q in task.questions if self.scorer.in_tom_score(q | q["labels"]))
        self.questions = list(counted)[:ASKED]
        if self.scorer.is_generative:
            guesses = [
                benchmark.guesser.replies(question, Random(at)) for at, question in enumerate(self.questions)
            ]
            self.options = [
                [self.row(question, reply) for reply, _ in own]
                for question, own in zip(self.questions, guesses, strict=True)
            ]
            self.right = [self.row(question, question["target"]) for question in self.questions]
            self.silent = self.always("")
        else:
            self.options = [
                [self.row(question, self.preferring(question, at)) for at in range(len(question["choices"]))]
                for question in self.questions
            ]
            self.right = [
                own[question["gold"]] for question, own in zip(self.questions, self.options, strict=True)
            ]
            self.silent = [self.row(question, self.preferring(question, None)) for question in self.questions]

    def preferring(self, question, option):
        return [0.0 if at == option else -1.0 for at in range(len(question["choices"]))]

    def row(self, question, response):
        return self.scorer.items_under("robust", self.scorer.judge(question, response))

    def always(self, word):
        return [self.row(q, (word,) * len(q["orders"]) if q.get("orders") else word) for q in self.questions]

    def knowing(self, share, generator, guesses):
        return [
            right if generator.random() < share else generator.choice(options) if guesses else silent
            for right, options, silent in zip(self.right, self.options, self.silent, strict=True)
        ]


def tinytom_like(folder):
    """Its release is not at hand, so these rows only have its shape."""
    generator = Random(0)
    rows = [
        {
            "ctx": f"Story {at}",
            "endings": ["up", "down", "left", "right"],
            "label": str(generator.randrange(4)),
        }
        for at in range(ASKED)
    ]
    (folder / TINYTOM_FILE).parent.mkdir()
    (folder / TINYTOM_FILE).write_text("\n".join(map(json.dumps, rows)))
    return folder


@cache
def real_answers(name):
    return Answers(name, real_data(name))


@pytest.mark.parametrize(
    "name", [task if task in QUICK else pytest.param(task, marks=pytest.mark.slow) for task in TASKS]
)
def test_a_blind_model_gets_zero_and_any_other_the_share_that_it_knows(name, tmp_path):
    answers = Answers(name, tinytom_like(tmp_path)) if name == "tinytom" else real_answers(name)
    blind = {"silent": answers.silent}
    blind |= {f"option {at}": [own[at % len(own)] for own in answers.options] for at in (0, 1, -1)}
    if answers.scorer.is_generative:
        blind |= {word: answers.always(word) for word in WORDS}
    found = {model: score_of(rows) for model, rows in blind.items()}
    print(name, f"largest blind score {max(abs(score.value) for score in found.values()):.3f}")
    assert {model: score for model, score in found.items() if not covers(score, 0)} == {}
    assert score_of(answers.right).value == pytest.approx(1, abs=0.002)

    generator, covered = Random(0), []
    for share in (0, 0.2, 0.5, 0.9):
        for guesses in (True, False):
            draws = [score_of(answers.knowing(share, generator, guesses)) for _ in range(20)]
            assert sum(draw.value for draw in draws) / len(draws) == pytest.approx(share, abs=0.03)
            covered += [covers(draw, share) for draw in draws if share or guesses]
    print(name, f"coverage {sum(covered) / len(covered):.3f}")
    assert sum(covered) / len(covered) >= 0.9


@pytest.mark.parametrize("name", ["tomi", "hitom_mc", "tombench"])
def test_no_trivial_baseline_knows_anything(name):
    answers = real_answers(name)
    baselines = [baseline for baseline in load_task(name).benchmark.baselines if baseline.is_trivial]
    assert baselines
    for baseline in baselines:
        rows = [own[baseline.answer(q)] for q, own in zip(answers.questions, answers.options, strict=True)]
        assert score_of(rows).value == 0, baseline.name


def simulated(generator, share, stories=100):
    """Some stories are easier than others. Where the model does not know, it leans to yes, as the answers do."""
    rows = []
    for story in range(stories):
        knows = generator.betavariate(4 * share, 4 * (1 - share)) if share else 0
        for number in range(4):
            gold = int(Random(f"{story}/{number}").random() < 0.3)
            chosen = gold if generator.random() < knows else int(generator.random() < 0.2)
            rows.append(row_of(story, number, answered(gold, chosen, kind=f"order {number % 2}")))
    return rows


@pytest.mark.parametrize("share", [0, 0.2, 0.5, 0.9])
def test_the_interval_covers_the_share_when_stories_differ(share):
    generator = Random(1)
    coverage = sum(covers(score_of(simulated(generator, share)), share) for _ in range(500)) / 500
    print(f"share {share}: coverage {coverage:.1%}")
    assert 0.925 <= coverage <= 0.985


def test_a_groups_interval_covers_its_members_mean():
    generator = Random(2)
    groups = (
        [Member(str(share), simulated(generator, share, 40)) for share in (0, 0.3, 0.9)] for _ in range(300)
    )
    assert 0.925 <= sum(covers(group_estimate(members), 0.4) for members in groups) / 300 <= 0.985


def test_two_blind_models_that_lean_apart_do_not_differ():
    answers = real_answers("opentom")
    first, second = ([own[at] for own in answers.options] for at in (0, -1))
    assert paired_difference(SHARE_KNOWN, "tom_score", first, second, 500).p_value > 0.5
    gain = group_difference([[Member("opentom", first)]], [[Member("opentom", answers.right)]], 500)
    assert (gain.gain, gain.p_value < 0.01) == (pytest.approx(1), True)
