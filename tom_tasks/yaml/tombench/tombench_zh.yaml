include: [_authors_tombench_zh_yaml, _pack_yaml]
task: tombench_zh
