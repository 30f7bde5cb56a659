include: [_authors_hitom_cot_yaml, _pack_yaml]
task: hitom_cot
process_results: !function tom_tasks.yaml.hitom.pack.CHAIN_OF_THOUGHT
