include: [_likelihood_template_yaml, _pack_yaml]
task: opentom_mc
tag: [tom_likelihood]
dataset_kwargs:
  style: likelihood
process_results: !function tom_tasks.yaml.opentom.pack.LIKELIHOOD
test_split: test
output_type: multiple_choice
doc_to_text: prompt
doc_to_choice: choices
doc_to_target: gold
metadata:
  version: 3.0
