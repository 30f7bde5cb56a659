include: [_authors_tomi_2019_yaml, _pack_yaml]
task: tomi_2019
process_results: !function tom_tasks.yaml.tomi.pack.ORIGINAL
