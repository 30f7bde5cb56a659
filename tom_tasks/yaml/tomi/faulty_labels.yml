- reason: The label contradicts the story.
  questions: [
    tomi/540
  ]
- reason: The label holds only if whoever enters a room sees into its containers.
  questions: [
    tomi/73, tomi/284, tomi/286, tomi/321, tomi/397, tomi/401, tomi/417, tomi/424, tomi/425, tomi/440,
    tomi/448, tomi/451, tomi/492, tomi/561, tomi/591, tomi/599, tomi/613, tomi/659, tomi/666, tomi/724,
    tomi/735, tomi/812, tomi/861, tomi/863, tomi/918, tomi/930, tomi/942, tomi/948, tomi/983, tomi/996
  ]
