include: _data_yaml
task: mmtom_qa_mc
tag: [tom_likelihood]
process_results: !function tom_tasks.yaml.mmtom_qa.pack.LIKELIHOOD
output_type: multiple_choice
doc_to_choice: choices
doc_to_target: gold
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
  - {metric: tom_score, aggregation: mean, higher_is_better: true}
  - {metric: gold_prob, aggregation: mean, higher_is_better: true}
