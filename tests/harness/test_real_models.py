"""Real transformers models, on the bundled sample."""

import json
import os
import subprocess
import sys

import lm_eval
import pytest
import torch
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    GPT2Config,
    GPT2LMHeadModel,
)

from tests.support import REAL_MODEL, SAMPLE_FOLDER, scores, task_manager


def test_tinytom_equals_a_direct_computation():
    model = AutoModelForCausalLM.from_pretrained(REAL_MODEL, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(REAL_MODEL)
    direct = {}
    for line in (SAMPLE_FOLDER / "tinytom/tiny_theory_of_mind_2000.jsonl").read_text().splitlines():
        row = json.loads(line)
        start, endings = len(tokenizer(row["ctx"])["input_ids"]), []
        for ending in row["endings"]:
            ids = tokenizer(row["ctx"] + ending, return_tensors="pt")["input_ids"]
            with torch.no_grad():
                log_probs = model(ids).logits[0, start - 1 : -1].log_softmax(-1)
            total = log_probs.gather(1, ids[0, start:, None]).sum().item()
            endings.append([total, total / (len(ending) - 1), total / len(log_probs)])
        direct[row["ctx"]] = (torch.tensor(endings).argmax(0) == int(row["label"])).tolist()

    results = lm_eval.simple_evaluate(
        model="hf",
        model_args={"pretrained": REAL_MODEL, "dtype": "float32"},
        device="cpu",
        batch_size=16,
        tasks=["tinytom"],
        task_manager=task_manager(pretrained=REAL_MODEL),
    )
    names = ["acc", "acc_norm", "acc_token_norm"]
    assert {s["doc"]["prompt"]: [s[name] for name in names] for s in results["samples"]["tinytom"]} == direct
    means = torch.tensor(list(direct.values())).float().mean(0).tolist()
    assert [scores(results, "tinytom")[name] for name in names] == pytest.approx(means)
    assert len(set(zip(*direct.values(), strict=True))) == 3, "the sample must tell the three apart"


RANKS = """
import json, os, sys
import lm_eval, torch
from lm_eval.api.registry import get_model
from tests.support import task_manager
found = {}
for backend in ("hf", "hf-prefix"):
    model = get_model(backend)(
        sys.argv[2], tokenizer="distilbert/distilgpt2", device="cpu", dtype="float32", batch_size=4
    )
    if "WORLD_SIZE" in os.environ:
        # lm-eval's `hf` joins the gloo group, but splits the documents only where it finds several GPUs.
        model._rank, model._world_size = model.accelerator.process_index, model.accelerator.num_processes
        assert (model.world_size, torch.distributed.get_backend()) == (2, "gloo")
    results = lm_eval.simple_evaluate(
        model=model, tasks=["fantom_short_mc", "opentom"], task_manager=task_manager(), limit=19,
        gen_kwargs={"max_gen_toks": 3},
    )
    if results:
        assert results["n-samples"]["opentom"]["effective"] == 19
        replies = sorted((sample["doc_id"], sample["resps"][0][0]) for sample in results["samples"]["opentom"])
        assert len({reply for _, reply in replies}) > 5
        found[backend] = [results["results"], replies]
if found:
    json.dump(found, open(sys.argv[1], "w"))
"""


@pytest.mark.slow
def test_two_processes_equal_one_on_both_backends(tmp_path, request):
    torch.manual_seed(0)
    config = GPT2Config(n_embd=16, n_layer=1, n_head=2, initializer_range=0.5)  # so that replies vary
    GPT2LMHeadModel(config).save_pretrained(tmp_path / "model")
    script = tmp_path / "ranks.py"
    script.write_text(RANKS)
    environment = {**os.environ, "PYTHONPATH": str(request.config.rootpath), "ACCELERATE_USE_CPU": "true"}
    torchrun = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    for name, launcher in (("one", []), ("two", torchrun)):
        command = [sys.executable, *launcher, script, tmp_path / name, tmp_path / "model"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)
        assert done.returncode == 0, done.stderr[-3000:]
        assert "stock hf path" not in done.stderr
    one, two = (json.loads((tmp_path / name).read_text()) for name in ("one", "two"))
    for other in (two["hf"], one["hf-prefix"], two["hf-prefix"]):
        assert other[1:] == one["hf"][1:]
        for task, found in one["hf"][0].items():  # gold_prob shows the rounding of each batch's shape
            assert other[0][task] == pytest.approx(found, abs=1e-5)
