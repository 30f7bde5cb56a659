include: [_default_template_yaml, _pack_yaml]
task: mmtom_qa
tag: [tom, tom_generate]
