include: [_default_template_yaml, _pack_yaml]
task: muma_tom
