include: _template_yaml
task: exploretom
dataset_kwargs:
  story: story_structure
