"""`report --labels sound` leaves out the questions whose labels are faulty."""

import json

from tests.support import ScriptedLM, log_run, real_data
from tom_tasks.registry import benchmarks

FAULTY = benchmarks()["tomi"].faulty_labels


def wrong_where_the_label_is(request):
    question = request.doc
    return question["choices"][question["gold"] - (question["question_id"] in FAULTY)]


def row_of(report, folder, *flags):
    return json.loads(report(folder, "--summary", "--format=json", *flags))["tables"][0]["rows"][0]


def test_scores_stay_on_the_released_labels_unless_asked(tmp_path, report):
    log_run(tmp_path, "tomi", ScriptedLM(wrong_where_the_label_is), data=real_data("tomi"))
    released, sound = row_of(report, tmp_path), row_of(report, tmp_path, "--labels=sound")
    assert released["cells"]["tomi/acc"]["value"] == 0.969
    assert sound["cells"]["tomi/acc"]["value"] == 1
    assert (released["flags"], sound["flags"]) == ([], ["without 31 faulty labels"])
    assert sound["source"] == f"{released['source']}|labels:sound"


def test_a_sample_loses_nothing_though_it_has_the_same_ids(tmp_path, report):
    log_run(tmp_path, ["tomi", "hitom"], ScriptedLM(wrong_where_the_label_is))
    released, sound = row_of(report, tmp_path), row_of(report, tmp_path, "--labels=sound")
    assert (sound["cells"], sound["flags"]) == (released["cells"], released["flags"])


def test_a_file_that_was_saved_again_keeps_its_faults_and_a_part_of_it_is_refused(tmp_path, report):
    lines = (real_data("tomi") / "tomi/test_balanced.jsonl").read_text().splitlines()
    for name, kept in (("whole", lines), ("part", lines[100:])):
        (tmp_path / name / "tomi").mkdir(parents=True)
        (tmp_path / name / "tomi/test_balanced.jsonl").write_text("\r\n\r\n".join(kept))
        log_run(tmp_path / name, "tomi", data=tmp_path / name)
    assert "without 31 faulty labels" in row_of(report, tmp_path / "whole", "--labels=sound")["flags"]
    assert "was run on another file" in report(tmp_path / "part", "--labels=sound", status=1)
