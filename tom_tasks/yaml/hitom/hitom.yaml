include: _template_yaml
task: hitom
tag: [tom_more]  # pack only
