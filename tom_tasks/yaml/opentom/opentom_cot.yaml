include: [_default_template_yaml, _pack_yaml]
task: opentom_cot
dataset_kwargs:
  style: cot
process_results: !function tom_tasks.yaml.opentom.pack.CHAIN_OF_THOUGHT
generation_kwargs:
  until: ["\n\nQuestion:", "\n\nRead and comprehend"]
  max_gen_toks: 512
  do_sample: false
  temperature: 0.0
