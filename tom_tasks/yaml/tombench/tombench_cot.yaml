include: [_authors_tombench_cot_yaml, _pack_yaml]
task: tombench_cot
process_results: !function tom_tasks.yaml.tombench.pack.CHAIN_OF_THOUGHT
