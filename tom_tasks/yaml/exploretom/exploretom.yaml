include: [_authors_exploretom_yaml, _pack_yaml]
task: exploretom
