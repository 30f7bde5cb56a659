include: [_likelihood_template_yaml, _pack_yaml]
task: mmtom_qa_mc
tag: [tom_likelihood]
process_results: !function tom_tasks.yaml.mmtom_qa.pack.LIKELIHOOD
test_split: test
output_type: multiple_choice
doc_to_text: prompt
doc_to_choice: choices
doc_to_target: gold
metadata:
  version: 3.0
