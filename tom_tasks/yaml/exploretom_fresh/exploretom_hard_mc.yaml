include: exploretom_fresh_mc.yaml
task: exploretom_hard_mc
custom_dataset: !function tom_tasks.explore.hard.build
