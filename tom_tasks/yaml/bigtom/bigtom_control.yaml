include: [_authors_bigtom_control_yaml, _pack_yaml]
task: bigtom_control
process_results: !function tom_tasks.yaml.bigtom.pack.CONTROL
