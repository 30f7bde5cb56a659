include: _data_yaml
task: exploretom_fresh_mc
dataset_kwargs:
  likelihood: true
process_results: !function tom_tasks.yaml.exploretom.pack.LIKELIHOOD
output_type: multiple_choice
doc_to_choice: choices
doc_to_target: gold
metric_list:
  - {metric: acc, aggregation: mean, higher_is_better: true}
  - {metric: acc_1st, aggregation: mean, higher_is_better: true}
  - {metric: acc_2nd, aggregation: mean, higher_is_better: true}
  - {metric: acc_factual, aggregation: mean, higher_is_better: true}
  - {metric: acc_interesting, aggregation: mean, higher_is_better: true}
  - {metric: tom_score, aggregation: mean, higher_is_better: true}
  - {metric: gold_prob, aggregation: mean, higher_is_better: true}
