include: _template_yaml
task: opentom
tag: [tom, tom_generate]  # pack only
