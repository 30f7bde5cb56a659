include: _template_yaml
task: tomi_2019
dataset_kwargs:
  original: true
process_results: !function tom_tasks.yaml.tomi.pack.ORIGINAL  # pack only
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
  - {metric: acc_corrected, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_joint, aggregation: !function utils.set_share, higher_is_better: true}
  - {metric: acc_authors, aggregation: !function utils.mean, higher_is_better: true}  # pack only
  - {metric: unanswered, aggregation: !function utils.mean, higher_is_better: false}  # pack only
  - {metric: tom_score, aggregation: mean, higher_is_better: true}  # pack only
