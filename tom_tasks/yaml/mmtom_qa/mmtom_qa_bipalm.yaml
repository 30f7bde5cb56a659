include: _pack_yaml
task: mmtom_qa_bipalm
class: !function tom_tasks.harness.planned_task.PlannedTask
custom_dataset: !function tom_tasks.methods.bipalm.planner.build
process_results: !function tom_tasks.yaml.mmtom_qa.pack.INVERSE_PLANNING
test_split: test
num_fewshot: 0
output_type: loglikelihood
doc_to_text: prompt
doc_to_target: target
metadata:
  version: 5.0
