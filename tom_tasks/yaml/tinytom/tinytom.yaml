include: ../_common_yaml  # pack only
task: tinytom
tag: [tom, tom_likelihood]  # pack only
custom_dataset: !function utils.load
test_split: test
output_type: multiple_choice
doc_to_text: prompt
doc_to_choice: choices
doc_to_target: gold
process_results: !function utils.process_results
metric_list:
  - {metric: acc, aggregation: mean, higher_is_better: true}
  - {metric: acc_norm, aggregation: mean, higher_is_better: true}
  - {metric: acc_token_norm, aggregation: mean, higher_is_better: true}
  - {metric: acc_token_norm_easy, aggregation: mean, higher_is_better: true}  # pack only
  - {metric: acc_token_norm_medium, aggregation: mean, higher_is_better: true}  # pack only
  - {metric: tom_score, aggregation: mean, higher_is_better: true}  # pack only
  - {metric: gold_prob, aggregation: mean, higher_is_better: true}  # pack only
metadata:
  version: 1.0
