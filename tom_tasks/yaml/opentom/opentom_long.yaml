include: [_authors_opentom_long_yaml, _pack_yaml]
task: opentom_long
