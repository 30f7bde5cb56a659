import pytest
import yaml

from tests.support import load_task, real_data
from tom_tasks.registry import OURS
from tom_tasks.yaml.hitom import pack as hitom
from tom_tasks.yaml.hitom.utils import CORRECTED

WITH_FAULTS = {benchmark.name: benchmark for benchmark in OURS if benchmark.faulty_labels}


def kinds_of(benchmark):
    return yaml.safe_load((benchmark.folder / "faulty_labels.yml").read_bytes())


@pytest.mark.parametrize("benchmark", WITH_FAULTS.values(), ids=WITH_FAULTS)
def test_each_is_listed_once_and_is_a_question_of_the_release(benchmark):
    listed = [name for kind in kinds_of(benchmark) for name in kind["questions"]]
    assert len(listed) == len(set(listed))
    unseen = set(listed)
    for task in benchmark.exported or benchmark.definitions:
        if unseen:  # the main task usually has them all
            unseen -= {question["question_id"] for question in load_task(task, real_data(task)).questions}
    assert not unseen


def test_hitoms_wrong_labels_are_those_that_its_export_corrects():
    wrong, _doubtful = kinds_of(hitom.BENCHMARK)
    assert wrong["questions"] == [f"hitom/{number}" for number, _story in CORRECTED]
