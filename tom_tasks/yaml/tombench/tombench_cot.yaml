include: [_default_template_yaml, _pack_yaml]
task: tombench_cot
process_results: !function tom_tasks.yaml.tombench.pack.CHAIN_OF_THOUGHT
dataset_kwargs:
  cot: true
generation_kwargs:
  until: ["\n\n[Story]"]
  max_gen_toks: 2048
  do_sample: false
  temperature: 0.0
