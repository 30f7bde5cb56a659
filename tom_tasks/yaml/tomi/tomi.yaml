include: [_default_template_yaml, _pack_yaml]
task: tomi
tag: [tom_more]
