include: [_default_template_yaml, _pack_yaml]
task: tinytom
tag: [tom, tom_likelihood]
