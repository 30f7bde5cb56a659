group: theory_of_mind_likelihood
task: [tinytom, fantom_short_mc, opentom_mc, mmtom_qa_mc]
aggregate_metric_list:
  - {metric: tom_score, aggregation: mean, weight_by_size: false}
metadata:
  version: 3.0
