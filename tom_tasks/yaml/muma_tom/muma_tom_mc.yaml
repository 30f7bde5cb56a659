include: [_likelihood_template_yaml, _pack_yaml]
task: muma_tom_mc
process_results: !function tom_tasks.yaml.muma_tom.pack.LIKELIHOOD
test_split: test
output_type: multiple_choice
doc_to_text: prompt
doc_to_choice: choices
doc_to_target: gold
metadata:
  version: 1.0
