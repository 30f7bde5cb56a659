include: _template_yaml
task: exploretom_infilled
dataset_kwargs:
  story: infilled_story
