include: _template_yaml
task: opentom_long
files: !function tom_tasks.questions.opentom.LONG_FILES
dataset_kwargs:
  narrative: long_narrative
