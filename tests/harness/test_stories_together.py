"""A backend can reuse a story only if its questions come to one rank, and to a server one after another."""

from collections import Counter
from itertools import groupby

import pytest

from tests.harness.test_backends import run
from tests.support import ScriptedLM, evaluate, load_task, real_data
from tom_tasks.backends.hf_prefix.tree import depth_first
from tom_tasks.harness.dealing import ranks_of
from tom_tasks.metrics.question import story_of


def test_stories_are_dealt_whole_and_evenly():
    stories = [name for name, size in zip("abcdef", (5, 1, 1, 3, 2, 2), strict=True) for _ in range(size)]
    ranks = ranks_of(stories, 2)
    assert len(set(zip(stories, ranks, strict=True))) == 6
    assert Counter(ranks) == {0: 7, 1: 7}
    assert ranks_of(stories[:8], 2) == ranks[:8]
    assert ranks_of(["a"] * 3 + ["b"], 3) == [0, 1, 2, 0]


def test_each_of_two_processes_gets_its_own_stories():
    model = ScriptedLM()
    evaluate("opentom", model, ranks=2)
    stories = [request.doc["story_id"] for request in model.requests]  # the first rank's, then the second's
    assert len(list(groupby(stories))) == len(set(stories)) > 1


def test_eight_ranks_keep_four_fifths_of_what_sharing_saves():
    questions = load_task("fantom_short_mc", real_data("fantom_short_mc")).questions
    texts = [[list((q["prompt"] + option).encode()) for option in q["choices"]] for q in questions]

    def saving(world_size):
        ranks = ranks_of([question["story_id"] for question in questions], world_size)
        each = [
            [t for own, r in zip(texts, ranks, strict=True) if r == rank for t in own]
            for rank in range(world_size)
        ]
        busiest = max(sum(len(branch.tokens) - branch.shared for branch in depth_first(own)) for own in each)
        return sum(len(text) for own in texts for text in own) / (busiest * world_size)

    assert saving(8) > 0.8 * saving(1) > 5


@pytest.mark.parametrize("task", ["fantom_short", "opentom"])
@pytest.mark.parametrize("backend", ["local-completions", "local-chat-completions"])
def test_a_server_gets_a_storys_requests_together(task, backend, server):
    run(server, backend, task, {"tokenizer_backend": None, "tokenized_requests": False})
    stories = set(map(story_of, load_task(task).questions))
    texts = [body.get("prompt") or body["messages"][-1]["content"] for body in server.bodies]
    asked = [max((story for story in stories if story in text), key=len) for text in texts]
    assert len(stories) > 1
    assert len(list(groupby(asked))) <= len(stories) + 1  # the trial may end within a story
