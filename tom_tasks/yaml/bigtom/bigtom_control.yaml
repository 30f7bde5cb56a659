include: [_control_template_yaml, _pack_yaml]
task: bigtom_control
process_results: !function tom_tasks.yaml.bigtom.pack.CONTROL
dataset_kwargs:
  control: true
