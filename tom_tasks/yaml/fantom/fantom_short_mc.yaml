include: _mc_template_yaml
task: fantom_short_mc
tag: [tom_likelihood]
dataset_kwargs:
  context: short
