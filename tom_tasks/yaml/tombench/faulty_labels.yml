- reason: It asks what somebody expects after they have opened the container, yet the answer is what its label says.
  questions: [
    tombench/false_belief_task/303, tombench/false_belief_task/309, tombench/false_belief_task/315,
    tombench/false_belief_task/321, tombench/false_belief_task/327, tombench/false_belief_task/333,
    tombench/false_belief_task/339, tombench/false_belief_task/345, tombench/false_belief_task/351,
    tombench/false_belief_task/357, tombench/false_belief_task/363, tombench/false_belief_task/369,
    tombench/false_belief_task/375, tombench/false_belief_task/381, tombench/false_belief_task/387,
    tombench/false_belief_task/393, tombench/false_belief_task/399, tombench/false_belief_task/405,
    tombench/false_belief_task/411, tombench/false_belief_task/417, tombench/false_belief_task/423,
    tombench/false_belief_task/429, tombench/false_belief_task/435, tombench/false_belief_task/441,
    tombench/false_belief_task/447, tombench/false_belief_task/453, tombench/false_belief_task/459,
    tombench/false_belief_task/465, tombench/false_belief_task/471, tombench/false_belief_task/477,
    tombench/false_belief_task/483, tombench/false_belief_task/489, tombench/false_belief_task/495,
    tombench/false_belief_task/501, tombench/false_belief_task/507, tombench/false_belief_task/513,
    tombench/false_belief_task/519, tombench/false_belief_task/525, tombench/false_belief_task/531,
    tombench/false_belief_task/537, tombench/false_belief_task/543, tombench/false_belief_task/549,
    tombench/false_belief_task/555, tombench/false_belief_task/561, tombench/false_belief_task/567,
    tombench/false_belief_task/573, tombench/false_belief_task/579, tombench/false_belief_task/585,
    tombench/false_belief_task/591, tombench/false_belief_task/597
  ]
