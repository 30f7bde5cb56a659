"""A --use_cache file knows its model by that model's identity, and never by its replies."""

import os
import re

import pytest
from lm_eval.api.model import CachingLM, hash_args
from sqlitedict import SqliteDict

from tests.harness.test_backends import run
from tests.harness.test_spoiled_runs import CHAT, knowing
from tests.support import ScriptedLM, evaluate, scores
from tom_tasks.errors import TomTasksError

NAMED = {"metadata": {"model": "m"}}


def code_in(error):
    return re.search(r'"tom_same_model": "(\w+)"', str(error.value))[1]


@pytest.fixture
def cache(tmp_path):
    return str(tmp_path / "replies")


@pytest.mark.parametrize("sampling", [None, "temperature=0.7"])
def test_a_server_at_another_address_stops_until_the_user_confirms_it(server, cache, sampling):
    right = knowing("tomi")
    server.content = lambda body: f"I have read the story with care, from start to end. Answer: {right(body)}"
    flags = {"use_cache": cache, "gen_kwargs": sampling}
    before = run(server, CHAT, "tomi", **flags)["results"]
    server.bodies, moved = [], {"base_url": server.url + "/elsewhere"}
    with pytest.raises(TomTasksError, match="differs in base_url") as error:
        run(server, CHAT, "tomi", moved, **flags)
    confirmed = {"tom_same_model": code_in(error)}
    assert run(server, CHAT, "tomi", moved | confirmed, **flags)["results"] == before
    assert run(server, CHAT, "tomi", moved, **flags)["results"] == before
    with pytest.raises(TomTasksError, match="differs in base_url"):  # the code holds for no third model
        run(server, CHAT, "tomi", {"base_url": server.url + "/third"} | confirmed, **flags)
    assert server.bodies == []


def test_of_two_models_that_start_together_on_a_new_file_the_second_stops(cache):
    def reply(request):
        if len(first.requests) == 1:  # it has stored nothing yet
            with pytest.raises(TomTasksError, match="differs in model"):
                evaluate("tomi", second, metadata={"model": "other"}, use_cache=cache)
        return request.doc["target"]

    first, second = ScriptedLM(reply), ScriptedLM(lambda _: "Hm.")
    assert scores(evaluate("tomi", first, use_cache=cache, **NAMED), "tomi")["acc"] == 1
    assert second.requests == []
    with pytest.raises(TomTasksError, match="differs in model"):
        evaluate("tomi", second, metadata={"model": "other"}, use_cache=cache)


def test_a_model_that_nothing_names_must_be_confirmed(cache):
    evaluate("tomi", use_cache=cache)
    with pytest.raises(TomTasksError, match="does not say which model") as error:
        evaluate("tomi", use_cache=cache)
    model = ScriptedLM()
    evaluate("tomi", model, use_cache=cache, metadata={"tom_same_model": code_in(error)})
    assert model.requests == []


def test_a_folder_that_a_later_checkpoint_overwrote_is_another_model(cache, tmp_path):
    (tmp_path / "last").mkdir()
    (tmp_path / "last/weights").write_text("Monday")
    flags = {"use_cache": cache, "metadata": {"pretrained": str(tmp_path / "last")}}
    for _ in range(2):
        evaluate("tomi", **flags)
    os.utime(tmp_path / "last/weights", (1, 1))
    with pytest.raises(TomTasksError, match="differs in weights"):
        evaluate("tomi", **flags)


def test_a_file_that_was_filled_without_us_opens_once_it_is_confirmed(cache):
    plain = ScriptedLM()
    evaluate("opentom", plain)
    older = CachingLM(ScriptedLM(lambda r: "" if r.doc_id == 99 else r.doc["target"]), f"{cache}_rank0.db")
    older.generate_until(plain.requests)
    with pytest.raises(TomTasksError, match="does not say which model") as error:
        evaluate("opentom", use_cache=cache, **NAMED)
    model, metadata = ScriptedLM(), {"model": "m", "tom_same_model": code_in(error)}
    assert scores(evaluate("opentom", model, use_cache=cache, metadata=metadata), "opentom")["macro_f1"] == 1
    assert [request.doc_id for request in model.requests] == [99]  # its empty reply may have been a failure


def test_the_samples_of_an_earlier_release_are_reused_once_it_is_confirmed(cache):
    plain, flags = ScriptedLM(), {"gen_kwargs": "temperature=0.7", "limit": 5}
    arguments = [sample["arguments"][0] for sample in evaluate("tomi", plain, **flags)["samples"]["tomi"]]
    draw = {"seed": 1234, "number": 1, "set_up": "0123456789ab"}
    with SqliteDict(f"{cache}_rank0.db", autocommit=True) as entries:
        entries["tom-tasks"] = {
            "model": {"model": "ab12cd34", "window": None},
            "tasks": {"tomi": draw["set_up"]},
        }
        for (prompt, generation), request in zip(arguments, plain.requests, strict=True):
            entries[hash_args("generate_until", (prompt, generation | {"tom_draw": draw}))] = request.doc[
                "target"
            ]
    with pytest.raises(TomTasksError) as error:
        evaluate("tomi", use_cache=cache, **flags, **NAMED)
    model, metadata = ScriptedLM(), {"model": "m", "tom_same_model": code_in(error)}
    assert scores(evaluate("tomi", model, use_cache=cache, metadata=metadata, **flags), "tomi")["acc"] == 1
    assert model.requests == []


def test_samples_with_no_seed_resume_their_own_run_and_no_later_one(cache):
    def dying(request):
        if len(first.requests) == 11:
            raise KeyboardInterrupt
        return "Hm."

    flags = {"gen_kwargs": "temperature=0.7", "torch_random_seed": None, "use_cache": cache, **NAMED}
    first, resumed, later = ScriptedLM(dying), ScriptedLM(), ScriptedLM()
    with pytest.raises(KeyboardInterrupt):
        evaluate("tomi", first, **flags)
    for model in (resumed, later):
        evaluate("tomi", model, **flags)
    assert (len(resumed.requests), len(later.requests)) == (15, 25)


def test_replies_that_another_model_served_under_the_same_name_are_not_mixed(server, cache):
    server.more = lambda _: {"model": "mock-january"}
    results = run(server, CHAT, "tomi", use_cache=cache, limit=9)
    assert (
        results["configs"]["tomi"]["metadata"]["provenance"]["model_arguments"]["served as"] == "mock-january"
    )
    server.more = lambda _: {"model": "mock-june"}
    with pytest.raises(TomTasksError, match="several models: mock-january, mock-june"):
        run(server, CHAT, "tomi", use_cache=cache)
