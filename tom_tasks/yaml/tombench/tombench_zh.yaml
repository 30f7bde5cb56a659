include: _template_yaml
task: tombench_zh
class: !function tom_tasks.harness.task.TomTask  # pack only
dataset_kwargs:
  language: zh
generation_kwargs:
  until: ["\n\n[故事]"]
  max_gen_toks: 1024
  do_sample: false
  temperature: 0.0
