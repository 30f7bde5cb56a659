include: _template_yaml
task: mmtom_qa
tag: [tom, tom_generate]  # pack only
