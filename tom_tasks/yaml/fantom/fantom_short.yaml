include: [_default_template_yaml, _pack_yaml]
task: fantom_short
tag: [tom, tom_generate]
dataset_kwargs:
  context: short
