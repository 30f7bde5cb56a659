group: theory_of_mind
task: [fantom_short, opentom, mmtom_qa]
aggregate_metric_list:
  - {metric: tom_score, aggregation: mean, weight_by_size: false}
metadata:
  version: 5.0
