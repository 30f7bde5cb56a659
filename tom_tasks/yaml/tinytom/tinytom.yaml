include: ../_common_yaml
task: tinytom
tag: [tom, tom_likelihood]
files: !function tom_tasks.questions.tinytom.FILES
questions: !function tom_tasks.questions.tinytom.build
scorer: !function tom_tasks.metrics.tinytom.LIKELIHOOD
output_type: multiple_choice
doc_to_choice: choices
doc_to_target: gold
metric_list:
  - {metric: acc, higher_is_better: true}
  - {metric: acc_norm, higher_is_better: true}
  - {metric: acc_token_norm, higher_is_better: true}
  - {metric: acc_token_norm_easy, higher_is_better: true}
  - {metric: acc_token_norm_medium, higher_is_better: true}
metadata:
  version: 1.0
