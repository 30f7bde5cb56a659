include: [_authors_opentom_yaml, _pack_yaml]
task: opentom
tag: [tom, tom_generate]
