include: [_authors_fantom_full_yaml, _pack_yaml]
task: fantom_full
