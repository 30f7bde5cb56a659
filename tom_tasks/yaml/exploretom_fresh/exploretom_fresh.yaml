include: _data_yaml
task: exploretom_fresh
scorer: !function tom_tasks.metrics.exploretom.GENERATED
output_type: generate_until
doc_to_target: target
generation_kwargs:
  until: ["\n\nQuestion:"]
  max_gen_toks: 40
  do_sample: false
  temperature: 0.0
metric_list:
  - {metric: acc, higher_is_better: true}
  - {metric: acc_1st, higher_is_better: true}
  - {metric: acc_2nd, higher_is_better: true}
  - {metric: acc_factual, higher_is_better: true}
  - {metric: acc_interesting, higher_is_better: true}
  - {metric: acc_substring, higher_is_better: true}
  - {metric: unanswered, higher_is_better: false}
metadata:
  version: 2.0
