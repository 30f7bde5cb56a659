include: _template_yaml
task: opentom_long
custom_dataset: !function utils.load_long
dataset_kwargs:
  narrative: long_narrative
