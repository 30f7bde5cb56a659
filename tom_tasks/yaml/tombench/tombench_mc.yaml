include: ../_common_yaml
task: tombench_mc
tag: [tom_more_likelihood]
custom_dataset: !function tom_tasks.yaml.tombench.pack.load_for_likelihood
process_results: !function tom_tasks.yaml.tombench.pack.LIKELIHOOD
output_type: multiple_choice
doc_to_choice: choices
doc_to_target: gold
metric_list:
  - {metric: acc_task_avg, aggregation: !function utils.task_average, higher_is_better: true}
  - {metric: acc_task_unexpected_outcome, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_task_scalar_implicature, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_task_persuasion, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_task_false_belief, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_task_ambiguous_story, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_task_hinting, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_task_strange_story, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_task_faux_pas, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_dimension_avg, aggregation: !function utils.dimension_average, higher_is_better: true}
  - {metric: acc, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: tom_score, aggregation: mean, higher_is_better: true}
  - {metric: gold_prob, aggregation: mean, higher_is_better: true}
metadata:
  version: 2.0
