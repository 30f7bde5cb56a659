include: ../_common_yaml
task: bigtom_mc
tag: [tom_more_likelihood]
custom_dataset: !function tom_tasks.yaml.bigtom.pack.load_for_likelihood
process_results: !function tom_tasks.yaml.bigtom.pack.LIKELIHOOD
output_type: multiple_choice
doc_to_choice: choices
doc_to_target: gold
metric_list:
  - {metric: acc_tb_and_fb, aggregation: !function utils.set_share, higher_is_better: true}
  - {metric: acc_forward_belief_no_init_tb_and_fb, aggregation: !function utils.set_share, higher_is_better: true}
  - {metric: acc_forward_belief_init_tb_and_fb, aggregation: !function utils.set_share, higher_is_better: true}
  - {metric: acc_forward_action_no_init_tb_and_fb, aggregation: !function utils.set_share, higher_is_better: true}
  - {metric: acc_forward_action_init_tb_and_fb, aggregation: !function utils.set_share, higher_is_better: true}
  - {metric: acc_backward_belief_no_init_tb_and_fb, aggregation: !function utils.set_share, higher_is_better: true}
  - {metric: acc_backward_belief_init_tb_and_fb, aggregation: !function utils.set_share, higher_is_better: true}
  - {metric: acc, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_tb, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_fb, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: tom_score, aggregation: mean, higher_is_better: true}
  - {metric: gold_prob, aggregation: mean, higher_is_better: true}
metadata:
  version: 2.0
