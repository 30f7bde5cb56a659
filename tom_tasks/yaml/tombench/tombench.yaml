include: [_authors_tombench_yaml, _pack_yaml]
task: tombench
tag: [tom_more]
