import gc
import random
import weakref
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from lm_eval.models.huggingface import HFLM
from transformers import (
    AutoTokenizer,
    EarlyStoppingCallback,
    LlamaConfig,
    LlamaForCausalLM,
    Trainer,
    TrainingArguments,
    default_data_collator,
)

import tom_tasks
from tests.support import EMBEDDER, REAL_MODEL, evaluate, scores
from tom_tasks.errors import TomTasksError
from tom_tasks.harness import loading
from tom_tasks.metrics.embedder import Embedder


def tiny_model():
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    return LlamaForCausalLM(
        LlamaConfig(vocab_size=49152, attention_dropout=0.3, tie_word_embeddings=True, **sizes)
    )


@pytest.fixture(scope="module")
def tokenizer():
    return AutoTokenizer.from_pretrained(REAL_MODEL)


def test_its_scores_are_stock_hfs_and_it_shares_prefixes(tokenizer, caplog):
    model, tasks, tokens = tiny_model(), ["tinytom", "opentom_mc", "mmtom_qa"], []
    model.model.embed_tokens.register_forward_hook(lambda _, inputs, __: tokens.append(inputs[0].numel()))
    found = tom_tasks.evaluate(
        model, tokenizer, tasks, limit=12, gen_kwargs={"max_gen_toks": 2}, data="sample"
    )
    ours = sum(tokens)
    stock = evaluate(
        tasks,
        HFLM(model, tokenizer=AutoTokenizer.from_pretrained(REAL_MODEL)),
        limit=12,
        gen_kwargs="max_gen_toks=2",
    )
    expected = {f"{task}/{n}": v for task in tasks for n, v in scores(stock, task).items() if v != "N/A"}
    assert found == pytest.approx(expected, abs=1e-5)
    assert "tinytom/acc_token_norm" in found
    assert ours < (sum(tokens) - ours) / 2


def test_it_leaves_everything_as_it_was_even_if_it_fails(tokenizer):
    model = tiny_model().train()
    model.model.layers[0].eval()
    model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.detach().clone())  # untied, for good

    def state():
        return [
            [module.training for module in model.modules()],
            [id(parameter) for parameter in model.parameters()],
            model.config.to_dict(),
            model.generation_config.to_dict(),
            (tokenizer.pad_token, tokenizer.padding_side, tokenizer.backend_tokenizer.padding),
            (random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()),
            torch.is_grad_enabled(),
        ]

    before, sampling = state(), {"do_sample": True, "temperature": 1.0, "max_gen_toks": 2}
    tom_tasks.evaluate(
        model, tokenizer, "mmtom_qa,tinytom", limit=3, num_fewshot=1, gen_kwargs=sampling, data="sample"
    )
    assert state() == before
    with pytest.raises(TomTasksError, match="no room"):
        tom_tasks.evaluate(model, tokenizer, "mmtom_qa", gen_kwargs={"max_gen_toks": 9999}, data="sample")
    assert state() == before
    assert tokenizer.pad_token is None


def test_a_second_call_loads_nothing_sees_new_weights_and_keeps_no_model(tokenizer, monkeypatch):
    model, arguments = tiny_model(), {"tasks": ["theory_of_mind_likelihood"], "limit": 4, "data": "sample"}
    first = tom_tasks.evaluate(model, tokenizer, **arguments)
    monkeypatch.setattr(loading, "load", None)
    assert tom_tasks.evaluate(torch.compile(model), tokenizer, **arguments) == first
    model.lm_head.weight.data *= 9
    second = tom_tasks.evaluate(model, tokenizer, **arguments)
    assert second["tinytom/gold_prob"] != first["tinytom/gold_prob"]
    assert "theory_of_mind_likelihood/tom_score" in second
    model = tiny_model()
    tom_tasks.evaluate(model, tokenizer, **arguments)
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


def train(tokenizer, folder, callbacks, model=None, **arguments):
    rows = [
        {"input_ids": ids, "labels": ids}
        for ids in np.random.default_rng(0).integers(999, size=(16, 8)).tolist()
    ]
    settings = TrainingArguments(
        folder, max_steps=4, per_device_train_batch_size=2, learning_rate=0.01, logging_steps=1, eval_steps=2,
        use_cpu=True, report_to=[], disable_tqdm=True, **{"save_strategy": "no", "eval_strategy": "steps", **arguments},
    )  # fmt: skip
    trainer = Trainer(
        model or tiny_model(), settings, data_collator=default_data_collator,
        train_dataset=rows, eval_dataset={"one": rows[:2], "two": rows[2:4]}, callbacks=callbacks,
        processing_class=tokenizer,
    )  # fmt: skip
    trainer.train()
    return trainer


@pytest.mark.parametrize(
    "arguments", [{}, {"bf16": True, "gradient_checkpointing": True}], ids=["plain", "mixed"]
)
def test_a_trainer_logs_our_scores_and_learns_the_same(tokenizer, tmp_path, caplog, arguments):
    sampling = {"do_sample": True, "temperature": 1.0, "max_gen_toks": 2}
    callback = tom_tasks.TomCallback(["tinytom", "mmtom_qa"], limit=4, gen_kwargs=sampling, data="sample")
    without, ours = (train(tokenizer, tmp_path, callbacks, **arguments) for callbacks in ([], [callback]))
    losses = [[entry["loss"] for entry in t.state.log_history if "loss" in entry] for t in (without, ours)]
    assert losses[0] == losses[1] and len(set(losses[0])) == 4
    assert all(map(torch.equal, without.model.parameters(), ours.model.parameters()))
    logged = {
        e["step"]: e["tinytom/gold_prob"] for e in ours.state.log_history if "tinytom/acc_token_norm" in e
    }
    assert list(logged) == [2, 4] and logged[2] != logged[4]
    assert sum("tinytom/acc" in entry for entry in ours.state.log_history) == 2
    assert ours.evaluate()["eval_tinytom/gold_prob"] == logged[4]
    assert "packed" not in caplog.text


def test_a_score_of_ours_can_choose_the_best_checkpoint(tokenizer, tmp_path):
    callback = tom_tasks.TomCallback("tinytom", data="sample")
    trainer = train(
        tokenizer, tmp_path, [callback], save_strategy="best", metric_for_best_model="tinytom/gold_prob"
    )
    assert trainer.state.best_metric == max(e.get("tinytom/gold_prob", 0) for e in trainer.state.log_history)


def test_the_scores_are_those_of_the_model_that_is_loaded_now(tokenizer, tmp_path):
    trainer = train(tokenizer, tmp_path, [tom_tasks.TomCallback("tinytom", data="sample")])
    last = trainer.evaluate()["eval_tinytom/gold_prob"]
    trainer.model.load_state_dict(tiny_model().state_dict())  # as load_best_model_at_end does
    loaded = tom_tasks.evaluate(trainer.model, tokenizer, "tinytom", data="sample")["tinytom/gold_prob"]
    assert trainer.evaluate(metric_key_prefix="test")["test_tinytom/gold_prob"] == loaded != last


def test_with_no_evaluations_it_says_so_and_scores_the_final_model(tokenizer, tmp_path, caplog):
    trainer = train(
        tokenizer, tmp_path, [tom_tasks.TomCallback("tinytom", data="sample")], eval_strategy="no"
    )
    assert 'eval_strategy is "no"' in caplog.text
    assert [entry["step"] for entry in trainer.state.log_history if "tinytom/acc" in entry] == [4]


def test_early_stopping_sees_our_scores_wherever_it_is_listed(tokenizer, tmp_path):
    callbacks = [EarlyStoppingCallback(1, 9.0), tom_tasks.TomCallback("tinytom", data="sample")]
    trainer = train(tokenizer, tmp_path, callbacks, metric_for_best_model="tinytom/acc", save_strategy="best")
    assert callbacks[0].early_stopping_patience_counter > 0
    assert trainer.control.should_training_stop


def test_training_goes_on_from_an_output_layer_of_zeros(tokenizer, tmp_path):
    model = tiny_model()
    torch.nn.init.zeros_(model.lm_head.weight)
    callback = tom_tasks.TomCallback("mmtom_qa_mc", data="sample")
    trainer = train(tokenizer, tmp_path, [callback], model, eval_on_start=True)
    logged = {e["step"]: e for e in trainer.state.log_history if "mmtom_qa_mc/tom_score" in e}
    assert list(logged) == [0, 2, 4]
    assert logged[0]["mmtom_qa_mc/tom_score"] == pytest.approx(0, abs=0.05)
    assert logged[0]["mmtom_qa_mc/damage/tied"] == 1


def test_a_checkpoint_that_cannot_be_scored_does_not_end_training(tokenizer, tmp_path, caplog):
    trainer = train(tokenizer, tmp_path, [tom_tasks.TomCallback("tinytom", data="sample")])
    for weights in trainer.model.parameters():
        weights.data.fill_(torch.nan)
    assert np.isnan(trainer.evaluate()["eval_tinytom/acc"])
    assert "log-likelihoods are NaN" in caplog.text


def test_mistakes_show_before_training(tokenizer):
    with pytest.raises(TomTasksError, match="The nearest are: tinytom"):
        tom_tasks.TomCallback(["tiny_tom"])
    with pytest.raises(TomTasksError, match="Unknown option 'tom_limt'"):
        tom_tasks.TomCallback(["tinytom"], limt=3)
    with pytest.raises(TomTasksError, match="as objects"):
        tom_tasks.evaluate(REAL_MODEL, tokenizer, ["tinytom"])


def test_an_embedders_failure_costs_one_call_and_ctrl_c_reaches_the_caller(tokenizer, monkeypatch):
    def call():
        settings = {"limit": 20, "gen_kwargs": {"max_gen_toks": 1}, "data": "sample", "embedder": EMBEDDER}
        return tom_tasks.evaluate(tiny_model(), tokenizer, "fantom_short", **settings)

    with monkeypatch.context() as patch:
        patch.setattr(Embedder, "encode", Mock(side_effect=[KeyboardInterrupt, MemoryError]))
        with pytest.raises(KeyboardInterrupt):
            call()
        assert "fantom_short/belief_dist" not in call()
    assert "fantom_short/belief_dist" in call()
