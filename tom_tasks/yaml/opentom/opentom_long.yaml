include: [_default_template_yaml, _pack_yaml]
task: opentom_long
dataset_kwargs:
  narrative: long_narrative
