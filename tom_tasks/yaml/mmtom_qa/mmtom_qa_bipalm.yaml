include: _data_yaml
task: mmtom_qa_bipalm
class: !function tom_tasks.harness.planned_task.PlannedTask
method: bipalm
questions: !function tom_tasks.methods.bipalm.planner.build
scorer: !function tom_tasks.metrics.bipalm.INVERSE_PLANNING
output_type: loglikelihood
doc_to_target: target
num_fewshot: 0
metric_list:
  - {metric: acc, higher_is_better: true}
  - {metric: acc_belief, higher_is_better: true}
  - {metric: acc_goal, higher_is_better: true}
  - {metric: acc_type_1_1, higher_is_better: true}
  - {metric: acc_type_1_2, higher_is_better: true}
  - {metric: acc_type_1_3, higher_is_better: true}
  - {metric: acc_type_2_1, higher_is_better: true}
  - {metric: acc_type_2_2, higher_is_better: true}
  - {metric: acc_type_2_3, higher_is_better: true}
  - {metric: acc_type_2_4, higher_is_better: true}
  - {metric: unanswered, higher_is_better: false}
