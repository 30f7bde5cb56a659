include: [_authors_fantom_short_yaml, _pack_yaml]
task: fantom_short
tag: [tom, tom_generate]
