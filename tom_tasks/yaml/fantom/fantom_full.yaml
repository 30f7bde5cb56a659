include: _template_yaml
task: fantom_full
dataset_kwargs:
  context: full
