include: _pack_yaml
task: exploretom_fresh_mc
dataset_kwargs:
  likelihood: true
process_results: !function tom_tasks.yaml.exploretom.pack.LIKELIHOOD
output_type: multiple_choice
doc_to_choice: choices
doc_to_target: gold
metadata:
  version: 4.0
