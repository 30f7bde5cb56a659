include: _template_yaml
task: hitom_cot
dataset_kwargs:
  cot: true
process_results: !function tom_tasks.yaml.hitom.pack.CHAIN_OF_THOUGHT  # pack only
generation_kwargs:
  until: ["\n\nQuestion:"]
  max_gen_toks: 1024
  do_sample: false
  temperature: 0.0
