include: _mc_template_yaml
task: fantom_full_mc
dataset_kwargs:
  context: full
