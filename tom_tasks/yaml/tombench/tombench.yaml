include: _template_yaml
task: tombench
class: !function tom_tasks.harness.task.TomTask  # pack only
tag: [tom_more]  # pack only
