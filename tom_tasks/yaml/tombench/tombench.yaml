include: [_default_template_yaml, _pack_yaml]
task: tombench
tag: [tom_more]
