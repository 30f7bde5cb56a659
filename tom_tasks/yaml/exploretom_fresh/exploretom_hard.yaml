include: exploretom_fresh.yaml
task: exploretom_hard
custom_dataset: !function tom_tasks.explore.hard.build
