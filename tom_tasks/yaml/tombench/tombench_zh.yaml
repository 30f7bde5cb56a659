include: [_default_template_yaml, _pack_yaml]
task: tombench_zh
dataset_kwargs:
  language: zh
generation_kwargs:
  until: ["\n\n[故事]"]
  max_gen_toks: 1024
  do_sample: false
  temperature: 0.0
