include: [_likelihood_template_yaml, _pack_yaml]
task: hitom_mc
tag: [tom_more_likelihood]
custom_dataset: !function tom_tasks.yaml.hitom.pack.load_for_likelihood
process_results: !function tom_tasks.yaml.hitom.pack.LIKELIHOOD
test_split: test
output_type: multiple_choice
doc_to_text: prompt
doc_to_choice: choices
doc_to_target: gold
metadata:
  version: 4.0
