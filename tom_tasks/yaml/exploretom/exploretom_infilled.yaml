include: [_default_template_yaml, _pack_yaml]
task: exploretom_infilled
dataset_kwargs:
  story: infilled_story
