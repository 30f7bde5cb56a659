"""`task.reward`, as TRL calls it."""

import pickle

import datasets
import pytest

import tom_tasks
from tom_tasks.errors import TomTasksError


@pytest.fixture(scope="module")
def task():
    return tom_tasks.load("exploretom_hard", stories=3, seed=5)


def reward(task, completions, prompts=None):
    ids = [question["question_id"] for question in task.questions[: len(completions)]]
    prompts = prompts or ["Where?"] * len(ids)
    return task.reward(prompts=prompts, completions=completions, question_id=ids, trainer_state=None)


def assistant(content, **more):
    return [{"role": "assistant", "content": content, **more}]


def test_the_mean_reward_is_the_score(task):
    replies = [q["target"] if at % 3 else "<think>" + q["target"] for at, q in enumerate(task.questions)]
    rewards = reward(task, replies)
    assert rewards == [float(at % 3 > 0) for at in range(len(replies))]
    assert reward(task, [assistant(reply) for reply in replies]) == rewards
    found = task.score({q["question_id"]: reply for q, reply in zip(task.questions, replies, strict=True)})
    assert found["acc"].value == pytest.approx(sum(rewards) / len(rewards))


def test_a_pickled_reward_has_the_same_questions_in_another_folder(task, tmp_path, monkeypatch):
    pickled = pickle.dumps(task.reward)
    monkeypatch.chdir(tmp_path)
    ids, targets = ([q[field] for q in task.questions] for field in ("question_id", "target"))
    assert pickle.loads(pickled)(targets, targets, ids) == [1.0] * len(ids)


def test_the_caller_or_the_prompt_may_say_that_the_block_was_opened(task):
    name, right = task.questions[0]["question_id"], task.questions[0]["target"]
    told = tom_tasks.load("exploretom_hard", stories=3, seed=5, opened=True)
    for reply, expected in ((right, 0), (f"Let me see.</think>{right}", 1)):
        assert task.judge(name, reply, opened=True)["right"] == expected
        assert reward(task, [reply], ["Where?\n<think>\n"]) == [expected]
        assert reward(pickle.loads(pickle.dumps(told)), [assistant(reply)]) == [expected]
        assert told.score({name: reply}, partial=True)["acc"].value == expected
    assert told.judge(name, right, opened=False)["right"]
    assert reward(told, [assistant(right, reasoning_content="Let me see.")]) == [1]


@pytest.mark.parametrize("name", ["exploretom_fresh", "bigtom", "tombench", "fantom_short"])
def test_prompt_rows_make_a_dataset_whose_ids_the_reward_takes(name):
    task = tom_tasks.load(name, data="sample", stories=2, embedder="sentence-transformers/all-MiniLM-L6-v2")
    plain, chat = task.as_dataset(), task.as_dataset(apply_chat_template=True)
    assert list(plain["prompt"]) == list(datasets.Dataset.from_list(task.prompts)["prompt"])
    assert list(chat["prompt"]) == [row["messages"] for row in task.prompts]
    assert task.reward(
        completions=[""] * len(chat), prompts=chat["prompt"], question_id=chat["question_id"]
    ) == [0.0] * len(chat)


def test_lists_of_unequal_length_are_refused(task):
    with pytest.raises(TomTasksError, match="three lists of one length"):
        task.reward(["Where?"], ["yes", "no"], [task.questions[0]["question_id"]])
