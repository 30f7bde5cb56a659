group: theory_of_mind_all_likelihood
task: [tinytom, fantom_short_mc, opentom_mc, mmtom_qa_mc, exploretom_hard_mc, tomi_mc, hitom_mc, bigtom_mc, tombench_mc]
aggregate_metric_list:
  - {metric: tom_score, aggregation: mean, weight_by_size: false}
metadata:
  version: 2.0
