include: _pack_yaml
task: exploretom_fresh
process_results: !function tom_tasks.yaml.exploretom.pack.FRESH
output_type: generate_until
doc_to_target: target
generation_kwargs:
  until: ["\n\nQuestion:"]
  max_gen_toks: 40
  do_sample: false
  temperature: 0.0
metadata:
  version: 5.0
