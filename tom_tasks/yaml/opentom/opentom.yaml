include: [_default_template_yaml, _pack_yaml]
task: opentom
tag: [tom, tom_generate]
