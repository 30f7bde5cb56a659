"""`tom_tasks.evaluate` on a model that torch has sharded."""

from functools import partial

import pytest
import torch
from torch import distributed
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from transformers import AutoTokenizer

import tom_tasks
from tests.api.test_training import tiny_model
from tests.support import REAL_MODEL
from tom_tasks.errors import TomTasksError

fsdp1 = partial(FullyShardedDataParallel, device_id=torch.device("cpu"))
pytestmark = pytest.mark.filterwarnings("ignore:FSDP is switching")


@pytest.fixture(autouse=True)
def process_group(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    distributed.init_process_group("gloo", init_method=(tmp_path / "group").as_uri(), rank=0, world_size=1)
    yield
    distributed.destroy_process_group()


def scores(model):
    tokenizer = AutoTokenizer.from_pretrained(REAL_MODEL)
    return tom_tasks.evaluate(
        model, tokenizer, "tomi,tomi_mc", limit=3, gen_kwargs={"max_gen_toks": 2}, data="sample"
    )


def test_fsdp1_is_refused_with_the_way_out():
    inner = tiny_model()
    for model in (fsdp1(inner), inner):
        with pytest.raises(TomTasksError, match="FSDP2"):
            scores(model)


def test_fsdp1s_gathered_weights_are_scored():
    model = fsdp1(tiny_model())
    with FullyShardedDataParallel.summon_full_params(model):
        assert scores(model) == pytest.approx(scores(tiny_model()), abs=1e-5)


def test_fsdp2_gives_the_same_scores():
    model = tiny_model()
    for part in (*model.model.layers, model):
        fully_shard(part)
    assert scores(model) == pytest.approx(scores(tiny_model()), abs=1e-5)
