include: ../_common_yaml
task: hitom_mc
tag: [tom_more_likelihood]
custom_dataset: !function tom_tasks.yaml.hitom.pack.load_for_likelihood
process_results: !function tom_tasks.yaml.hitom.pack.LIKELIHOOD
output_type: multiple_choice
doc_to_choice: choices
doc_to_target: gold
metric_list:
  - {metric: acc, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_no_deception, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_deception, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_order_0, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_order_1, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_order_2, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_order_3, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_order_4, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_joint, aggregation: !function utils.set_share, higher_is_better: true}
  - {metric: acc_corrected, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_vp_labels, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: tom_score, aggregation: mean, higher_is_better: true}
  - {metric: gold_prob, aggregation: mean, higher_is_better: true}
metadata:
  version: 2.0
