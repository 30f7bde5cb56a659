include: [_authors_mmtom_qa_yaml, _pack_yaml]
task: mmtom_qa
tag: [tom, tom_generate]
