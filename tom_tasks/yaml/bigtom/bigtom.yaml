include: _template_yaml
task: bigtom
class: !function tom_tasks.harness.task.TomTask  # pack only
tag: [tom_more]  # pack only
