include: [_2019_template_yaml, _pack_yaml]
task: tomi_2019
process_results: !function tom_tasks.yaml.tomi.pack.ORIGINAL
dataset_kwargs:
  original: true
