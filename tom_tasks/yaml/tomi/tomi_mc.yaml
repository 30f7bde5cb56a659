include: ../_common_yaml
task: tomi_mc
tag: [tom_more_likelihood]
custom_dataset: !function tom_tasks.yaml.tomi.pack.load_for_likelihood
process_results: !function tom_tasks.yaml.tomi.pack.LIKELIHOOD
output_type: multiple_choice
doc_to_choice: choices
doc_to_target: gold
metric_list:
  - {metric: acc, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_memory, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_reality, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_tb, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_fb, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_1st_tb, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_1st_fb, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_2nd_tb, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_2nd_fb, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: tom_score, aggregation: mean, higher_is_better: true}
  - {metric: gold_prob, aggregation: mean, higher_is_better: true}
metadata:
  version: 2.0
