include: [_default_template_yaml, _pack_yaml]
task: hitom_cot
process_results: !function tom_tasks.yaml.hitom.pack.CHAIN_OF_THOUGHT
dataset_kwargs:
  cot: true
generation_kwargs:
  until: ["\n\nQuestion:"]
  max_gen_toks: 1024
  do_sample: false
  temperature: 0.0
