include: [_default_template_yaml, _pack_yaml]
task: mmtom_qa_cot
dataset_kwargs:
  style: cot
process_results: !function tom_tasks.yaml.mmtom_qa.pack.CHAIN_OF_THOUGHT
generation_kwargs:
  until: ["\n\nQuestion:"]
  max_gen_toks: 512
  do_sample: false
  temperature: 0.0
