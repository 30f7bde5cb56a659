include: _template_yaml
task: mmtom_qa_cot
custom_dataset: !function tom_tasks.yaml.mmtom_qa.pack.load
dataset_kwargs:
  style: cot
process_results: !function tom_tasks.yaml.mmtom_qa.pack.CHAIN_OF_THOUGHT
generation_kwargs:
  until: ["\n\nQuestion:"]
  max_gen_toks: 512
  do_sample: false
  temperature: 0.0
