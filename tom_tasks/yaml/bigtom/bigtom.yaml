include: [_authors_bigtom_yaml, _pack_yaml]
task: bigtom
tag: [tom_more]
