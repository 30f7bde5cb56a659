include: _data_yaml
task: opentom_mc
tag: [tom_likelihood]
dataset_kwargs:
  style: likelihood
process_results: !function tom_tasks.yaml.opentom.pack.LIKELIHOOD
output_type: multiple_choice
doc_to_choice: choices
doc_to_target: gold
metric_list:
  - {metric: loc_coarse_1st, aggregation: !function utils.coarse_1st, higher_is_better: true}
  - {metric: loc_coarse_2nd, aggregation: !function utils.coarse_2nd, higher_is_better: true}
  - {metric: loc_fine_1st, aggregation: !function utils.fine_1st, higher_is_better: true}
  - {metric: loc_fine_2nd, aggregation: !function utils.fine_2nd, higher_is_better: true}
  - {metric: multihop_1st, aggregation: !function utils.multihop_1st, higher_is_better: true}
  - {metric: multihop_2nd, aggregation: !function utils.multihop_2nd, higher_is_better: true}
  - {metric: attitude, aggregation: !function utils.attitude, higher_is_better: true}
  - {metric: macro_f1, aggregation: !function utils.macro_f1, higher_is_better: true}
  - {metric: tom_score, aggregation: mean, higher_is_better: true}
  - {metric: gold_prob, aggregation: mean, higher_is_better: true}
