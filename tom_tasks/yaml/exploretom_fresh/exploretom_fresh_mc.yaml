include: _data_yaml
task: exploretom_fresh_mc
dataset_kwargs:
  likelihood: true
scorer: !function tom_tasks.metrics.exploretom.LIKELIHOOD
output_type: multiple_choice
doc_to_choice: choices
doc_to_target: gold
metric_list:
  - {metric: acc, higher_is_better: true}
  - {metric: acc_1st, higher_is_better: true}
  - {metric: acc_2nd, higher_is_better: true}
  - {metric: acc_factual, higher_is_better: true}
  - {metric: acc_interesting, higher_is_better: true}
