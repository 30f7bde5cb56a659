include: _data_yaml
task: exploretom_fresh
process_results: !function tom_tasks.yaml.exploretom.pack.GENERATED
output_type: generate_until
doc_to_target: target
generation_kwargs:
  until: ["\n\nQuestion:"]
  max_gen_toks: 40
  do_sample: false
  temperature: 0.0
metric_list:
  - {metric: acc, aggregation: mean, higher_is_better: true}
  - {metric: acc_1st, aggregation: mean, higher_is_better: true}
  - {metric: acc_2nd, aggregation: mean, higher_is_better: true}
  - {metric: acc_factual, aggregation: mean, higher_is_better: true}
  - {metric: acc_interesting, aggregation: mean, higher_is_better: true}
  - {metric: acc_substring, aggregation: mean, higher_is_better: true}
  - {metric: unanswered, aggregation: mean, higher_is_better: false}
  - {metric: tom_score, aggregation: mean, higher_is_better: true}
metadata:
  version: 3.0
