include: [_default_template_yaml, _pack_yaml]
task: tombench_zh_cot
process_results: !function tom_tasks.yaml.tombench.pack.CHAIN_OF_THOUGHT
dataset_kwargs:
  language: zh
  cot: true
generation_kwargs:
  until: ["\n\n[故事]"]
  max_gen_toks: 2048
  do_sample: false
  temperature: 0.0
