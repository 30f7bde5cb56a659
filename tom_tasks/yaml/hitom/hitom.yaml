include: [_authors_hitom_yaml, _pack_yaml]
task: hitom
tag: [tom_more]
