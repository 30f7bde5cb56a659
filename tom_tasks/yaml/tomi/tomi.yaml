include: [_authors_tomi_yaml, _pack_yaml]
task: tomi
tag: [tom_more]
