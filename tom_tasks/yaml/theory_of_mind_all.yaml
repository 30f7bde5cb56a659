group: theory_of_mind_all
task: [fantom_short, opentom, mmtom_qa, tomi, hitom, bigtom, tombench]
aggregate_metric_list:
  - {metric: tom_score, aggregation: mean, weight_by_size: false}
metadata:
  version: 4.0
