include: [_default_template_yaml, _pack_yaml]
task: fantom_full
dataset_kwargs:
  context: full
