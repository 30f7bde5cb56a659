include: _template_yaml
task: bigtom_control
class: !function tom_tasks.harness.task.TomTask  # pack only
dataset_kwargs:
  control: true
process_results: !function tom_tasks.yaml.bigtom.pack.CONTROL  # pack only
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
  - {metric: acc_percept_to_belief, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_tb_and_fb_authors, aggregation: !function utils.set_share, higher_is_better: true}  # pack only
  - {metric: unanswered, aggregation: !function utils.mean, higher_is_better: false}  # pack only
  - {metric: tom_score, aggregation: mean, higher_is_better: true}  # pack only
