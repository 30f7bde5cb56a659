include: [_authors_exploretom_infilled_yaml, _pack_yaml]
task: exploretom_infilled
