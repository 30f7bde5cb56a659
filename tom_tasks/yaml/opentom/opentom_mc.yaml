include: _data_yaml
task: opentom_mc
tag: [tom_likelihood]
dataset_kwargs:
  style: likelihood
scorer: !function tom_tasks.metrics.opentom.LIKELIHOOD
output_type: multiple_choice
doc_to_choice: choices
doc_to_target: gold
metric_list:
  - {metric: loc_coarse_1st, higher_is_better: true}
  - {metric: loc_coarse_2nd, higher_is_better: true}
  - {metric: loc_fine_1st, higher_is_better: true}
  - {metric: loc_fine_2nd, higher_is_better: true}
  - {metric: multihop_1st, higher_is_better: true}
  - {metric: multihop_2nd, higher_is_better: true}
  - {metric: attitude, higher_is_better: true}
  - {metric: macro_f1, higher_is_better: true}
