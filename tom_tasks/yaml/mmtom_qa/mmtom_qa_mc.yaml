include: _data_yaml
task: mmtom_qa_mc
tag: [tom_likelihood]
scorer: !function tom_tasks.metrics.mmtom_qa.LIKELIHOOD
output_type: multiple_choice
doc_to_choice: choices
doc_to_target: gold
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
