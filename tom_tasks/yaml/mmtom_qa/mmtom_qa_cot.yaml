include: _template_yaml
task: mmtom_qa_cot
custom_dataset: !function tom_tasks.metrics.mmtom_qa.load
dataset_kwargs:
  style: cot
process_results: !function tom_tasks.metrics.mmtom_qa.CHAIN_OF_THOUGHT
generation_kwargs:
  until: ["\n\nQuestion:"]
  max_gen_toks: 512
  do_sample: false
  temperature: 0.0
metric_list:
  - {metric: acc, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_belief, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_goal, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_type_1_1, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_type_1_2, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_type_1_3, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_type_2_1, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_type_2_2, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_type_2_3, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: acc_type_2_4, aggregation: !function utils.mean, higher_is_better: true}
  - {metric: unanswered, aggregation: !function utils.mean, higher_is_better: false}
  - {metric: tom_score, aggregation: mean, higher_is_better: true}
