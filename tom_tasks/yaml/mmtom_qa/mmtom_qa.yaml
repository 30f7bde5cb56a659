include: _template_yaml
task: mmtom_qa
tag: [tom, tom_generate]  # pack only
metric_list:  # pack only
  - {metric: acc, aggregation: !function utils.mean, higher_is_better: true}  # pack only
  - {metric: acc_belief, aggregation: !function utils.mean, higher_is_better: true}  # pack only
  - {metric: acc_goal, aggregation: !function utils.mean, higher_is_better: true}  # pack only
  - {metric: acc_type_1_1, aggregation: !function utils.mean, higher_is_better: true}  # pack only
  - {metric: acc_type_1_2, aggregation: !function utils.mean, higher_is_better: true}  # pack only
  - {metric: acc_type_1_3, aggregation: !function utils.mean, higher_is_better: true}  # pack only
  - {metric: acc_type_2_1, aggregation: !function utils.mean, higher_is_better: true}  # pack only
  - {metric: acc_type_2_2, aggregation: !function utils.mean, higher_is_better: true}  # pack only
  - {metric: acc_type_2_3, aggregation: !function utils.mean, higher_is_better: true}  # pack only
  - {metric: acc_type_2_4, aggregation: !function utils.mean, higher_is_better: true}  # pack only
  - {metric: acc_authors, aggregation: !function utils.mean, higher_is_better: true}  # pack only
  - {metric: unanswered, aggregation: !function utils.mean, higher_is_better: false}  # pack only
  - {metric: tom_score, aggregation: mean, higher_is_better: true}  # pack only
