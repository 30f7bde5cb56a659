include: _template_yaml
task: fantom_short
tag: [tom, tom_generate]  # pack only
dataset_kwargs:
  context: short
