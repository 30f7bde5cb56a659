include: [_likelihood_template_yaml, _pack_yaml]
task: fantom_full_mc
custom_dataset: !function tom_tasks.yaml.fantom.pack.load_likelihood
dataset_kwargs:
  context: full
process_results: !function tom_tasks.yaml.fantom.pack.LIKELIHOOD
test_split: test
output_type: multiple_choice
doc_to_text: prompt
doc_to_choice: choices
doc_to_target: gold
metadata:
  version: 3.0
