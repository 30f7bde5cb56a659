include: _template_yaml
task: fantom_short
tag: [tom, tom_generate]
dataset_kwargs:
  context: short
