include: [_authors_tombench_zh_cot_yaml, _pack_yaml]
task: tombench_zh_cot
process_results: !function tom_tasks.yaml.tombench.pack.CHAIN_OF_THOUGHT
