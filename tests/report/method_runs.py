"""Logged runs that look like those of a method, made by editing what a plain run wrote."""

import json
import tempfile
from pathlib import Path

from tests.support import ScriptedLM, chance, log_run

STORIES = "exploretom_fresh"  # It can have as many stories as a test needs.


def answerer(skill, seed):
    """Right with this chance, and otherwise it gives a wrong option."""

    def reply(request):
        question = request.doc
        if chance(seed, question["question_id"]) < skill or not question["choices"]:
            return question["target"]
        return question["choices"][question["gold"] - 1]

    return ScriptedLM(reply)


def log_method(
    folder, tasks, method="direct", seed=None, skill=0.8, settings=None, record=None, doc=None, **arguments
):
    """`settings` and `record` go into the provenance, and `doc(number)` gives more fields for a question."""
    folder.mkdir(parents=True, exist_ok=True)
    own = Path(tempfile.mkdtemp(dir=folder))
    arguments = {
        "model": answerer(skill, (method, seed)),
        "name": "m",
        "metadata": {"tom_stories": 12},
    } | arguments
    live = log_run(own, tasks, **arguments)

    (path,) = own.rglob("results_*")
    results = json.loads(path.read_text())
    for config in results["configs"].values():
        provenance = config["metadata"]["provenance"]
        provenance |= {"method": method, **(record or {})}
        provenance["settings"] |= {"seed": "" if seed is None else str(seed), **(settings or {})}
    path.write_text(json.dumps(results))

    for path in own.rglob("samples_*") if doc else ():
        samples = [json.loads(line) for line in path.read_text().splitlines()]
        for number, sample in enumerate(samples):
            sample["doc"] |= doc(number)
        path.write_text("".join(json.dumps(sample) + "\n" for sample in samples))
    return live


def usage(calls, prompt_tokens, reply_tokens, estimated=False):
    numbers = {"calls": calls, "prompt_tokens": prompt_tokens, "reply_tokens": reply_tokens}
    return {"usage": numbers | {"estimated": estimated}}
