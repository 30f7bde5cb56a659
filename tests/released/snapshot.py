"""All that a user sees of each task on the bundled sample, with scripted models.

It uses only lm-eval and our commands, so that any release can be held against any other.
"""

import contextlib
import hashlib
import io
import json
import re
from unittest.mock import patch

from lm_eval.utils import make_table

from tests.support import EMBEDDER, FIRST_NINE, REAL_MODEL, ScriptedLM, chance, guesser, log_run, task_manager
from tom_tasks import __version__
from tom_tasks.cli import main

EVERY_TASK = [task for task in task_manager().all_subtasks if task.startswith(FIRST_NINE)]
GROUPS = ["theory_of_mind_all", "theory_of_mind_all_likelihood"]
SOME = ["mmtom_qa", "bigtom", "tombench", "tomi_mc"]
CHAT = {"apply_chat_template": True, "system_instruction": "Be brief."}
# By folder: the tasks, the model's skill, the options and lm-eval's arguments.
EVALUATIONS = {
    "every": (EVERY_TASK, 0.7, {}, {}),
    "weak": (GROUPS, 0.5, {}, {"name": "org/weak"}),
    "strong": (GROUPS, 0.8, {}, {"name": "org/strong", "revision": "step9"}),
    "chat": ([*SOME, "mmtom_qa_bipalm"], 0.7, {}, CHAT),
    "shots": (SOME, 0.7, {"tom_questions": 9}, CHAT | {"num_fewshot": 2, "limit": 6}),
    "sampled": (SOME, 0.7, {"tom_reading": "authors"}, {"gen_kwargs": "temperature=0.5,max_tokens=40"}),
    "probed/plain": (["tomi", "hitom"], 0.9, {}, {}),
    "probed/no_story": (["tomi", "hitom"], 0.4, {"tom_probe": "no_story"}, {}),
    "probed/renamed": (["tomi", "hitom"], 0.6, {"tom_probe": "renamed"}, {}),
}
METHODS = {
    "cot": ["--method=cot", "--tasks=bigtom,tombench", "--apply_chat_template"],
    "simtom": ["--method=simtom", "--tasks=tomi", "--limit=7"],
    "vote": ["--vote=3", "--tasks=mmtom_qa", "--seeds=1,2"],
    "seeds": ["--tasks=tomi,tomi_mc", "--seeds=1,2", "--gen_kwargs=temperature=0.7"],
}
# FOLDER stands for the one that holds all runs.
REPORTS = [
    "report FOLDER/every --format=json",
    "report FOLDER/every --reading=authors",
    "report FOLDER/weak FOLDER/strong",
    "report FOLDER/weak FOLDER/strong --summary --cost --format=csv",
    "report FOLDER/chat FOLDER/shots FOLDER/sampled",
    "report FOLDER/chat FOLDER/shots FOLDER/sampled --summary",
    "report FOLDER/cot FOLDER/simtom FOLDER/vote FOLDER/seeds FOLDER/scored --summary --cost",
    "compare FOLDER/weak FOLDER/strong --tasks=theory_of_mind_all",
    "compare FOLDER/chat FOLDER/sampled --format=json",
    "compare FOLDER/weak FOLDER/strong --tasks=tomi --flips",
    "compare FOLDER/weak FOLDER/strong --tasks=tombench --flips --format=json",
    "audit FOLDER/probed",
    "audit FOLDER/probed --format=json",
]
METADATA = json.dumps({"tom_data": "sample", "tom_embedder": EMBEDDER})


def make_runs(folder, ranks=1):
    """Logs the runs, and gives what each printed, sent and stored."""
    seen = {}
    for name, (tasks, skill, options, arguments) in EVALUATIONS.items():
        metadata = {"tom_stories": 3, "tom_tokenizer": REAL_MODEL, **options}
        results = log_run(folder / name, tasks, guesser(skill), metadata=metadata, ranks=ranks, **arguments)
        seen[f"{name}: printed"] = make_table(results, "groups" if "groups" in results else "results")
    for name, flags in METHODS.items():
        with patch("lm_eval.api.registry.get_model", lambda _: Talker):
            saving = ["--log_samples", f"--output_path={folder / name}", f"--metadata={METADATA}"]
            seen[f"{name}: printed"] = printed("run", "--model_args=pretrained=org/talker", *flags, *saving)
    seen |= scored_from_outside(folder)
    for name in [*EVALUATIONS, *METHODS, "scored"]:
        seen[f"{name}: stored"] = [stored_in(path) for path in sorted((folder / name).rglob("results_*"))]
    return comparable(seen, folder)


def make_reports(folder):
    seen = {}
    for command in REPORTS:
        printed(*command.replace("FOLDER", str(folder)).split(), f"--output={folder / 'report'}")
        text = (folder / "report").read_text()
        seen[command] = json.loads(text) if "--format=json" in command else text
    return comparable(seen, folder)


class Talker(ScriptedLM):
    """It can be made from --model_args, and answers a method's own prompts too."""

    def __init__(self, **_):
        super().__init__(self.talk)

    def talk(self, request):
        is_right = "target" in request.doc and chance(request.args[0], len(self.requests)) < 0.7
        return request.doc["target"] if is_right else f"I recall {len(request.args[0])} things."


def scored_from_outside(folder):
    flags = ["tombench", f"--metadata={METADATA}", "--num_fewshot=1", "--limit=5"]
    printed("prompts", *flags, f"--output={folder / 'prompts.jsonl'}")
    rows = [json.loads(line) for line in (folder / "prompts.jsonl").read_text().splitlines()]
    lines = [json.dumps(row | {"reply": "AB"[chance(row["prompt"]) < 0.5]}) for row in rows[1:]]
    (folder / "replies.jsonl").write_text("\n".join(lines))
    saving = ["--partial", "--model=mine", f"--output_path={folder / 'scored'}"]
    return {
        "prompts": hashed(rows),
        "scored: printed": printed("score", *flags, folder / "replies.jsonl", *saving),
    }


def printed(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main(list(map(str, arguments))) == 0, arguments
    return output.getvalue()


def stored_in(path):
    results = json.loads(path.read_text())
    kept = ("results", "groups", "group_subtasks", "versions", "n-shot", "higher_is_better", "n-samples")
    stored = {key: results.get(key) for key in (*kept, "model_name")}
    for task, config in results["configs"].items():
        lines = path.with_name(f"samples_{task}_{path.stem.removeprefix('results_')}.jsonl").read_text()
        samples = sorted(map(json.loads, lines.splitlines()), key=lambda sample: sample["doc_id"])
        stored[task] = {
            "signature": config["metadata"]["signature"],
            "generation": config.get("generation_kwargs"),
            "metrics": [entry["metric"] for entry in config["metric_list"]],
            "requests": hashed([[sample["doc_id"], sample["arguments"]] for sample in samples]),
            "replies": hashed([sample["filtered_resps"] for sample in samples]),
            "calls": hashed([[sample["doc"].get(key) for key in ("calls", "usage")] for sample in samples]),
            # An embedder's margins differ in their last digits from machine to machine.
            "judgements": hashed([sample["judgement"] | {"measured": None} for sample in samples]),
        }
    return stored


def hashed(value):
    return hashlib.sha256(json.dumps(rounded(value), sort_keys=True).encode()).hexdigest()[:16]


def rounded(value):
    return json.loads(json.dumps(value), parse_float=lambda number: round(float(number), 9))


def comparable(seen, folder):
    """Without the release, the folder and the dates."""
    text = json.dumps(seen).replace(str(folder), "FOLDER")
    text = re.sub(
        rf"(tom-tasks[: ]){re.escape(__version__)}|(tom-tasks[: ])0\.5\.0", "tom-tasks:RELEASE", text
    )
    return rounded(json.loads(re.sub(r"\d{4}-\d\d-\d\dT[\d.-]+\d", "DATE", text)))
