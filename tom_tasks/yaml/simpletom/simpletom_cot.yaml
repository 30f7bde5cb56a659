include: [_default_template_yaml, _pack_yaml]
task: simpletom_cot
process_results: !function tom_tasks.yaml.simpletom.pack.CHAIN_OF_THOUGHT
dataset_kwargs:
  cot: true
generation_kwargs:
  until: ["\nGiven the following story, answer"]
  max_gen_toks: 500
  do_sample: false
  temperature: 0.0
