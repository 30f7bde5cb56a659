include: _data_yaml
task: mmtom_qa_bipalm
class: !function tom_tasks.harness.planned_task.PlannedTask
custom_dataset: !function tom_tasks.methods.bipalm.planner.build
process_results: !function tom_tasks.yaml.mmtom_qa.bipalm.INVERSE_PLANNING
output_type: loglikelihood
doc_to_target: target
num_fewshot: 0
metric_list:
  - {metric: acc, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_belief, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_goal, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_type_1_1, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_type_1_2, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_type_1_3, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_type_2_1, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_type_2_2, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_type_2_3, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_type_2_4, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: unanswered, aggregation: !function utils.mean, higher_is_better: false}
  - {metric: tom_score, aggregation: mean, higher_is_better: true}
metadata:
  version: 3.0
