include: [_default_template_yaml, _pack_yaml]
task: exploretom
dataset_kwargs:
  story: story_structure
