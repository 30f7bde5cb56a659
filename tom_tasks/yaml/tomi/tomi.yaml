include: _template_yaml
task: tomi
tag: [tom_more]  # pack only
