include: [_authors_tinytom_yaml, _pack_yaml]
task: tinytom
tag: [tom, tom_likelihood]
