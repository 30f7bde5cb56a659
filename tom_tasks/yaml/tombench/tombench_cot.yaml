include: _template_yaml
task: tombench_cot
class: !function tom_tasks.harness.task.TomTask  # pack only
dataset_kwargs:
  cot: true
process_results: !function tom_tasks.yaml.tombench.pack.CHAIN_OF_THOUGHT  # pack only
generation_kwargs:
  until: ["\n\n[Story]"]
  max_gen_toks: 2048
  do_sample: false
  temperature: 0.0
