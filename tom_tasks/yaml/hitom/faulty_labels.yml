- reason: Replaying the story by the prompt's rules gives another answer.
  questions: [
    hitom/241, hitom/242, hitom/261, hitom/262, hitom/281, hitom/285, hitom/292, hitom/296, hitom/742,
    hitom/758, hitom/762, hitom/774, hitom/778, hitom/782, hitom/794, hitom/857, hitom/881
  ]
- reason: The label holds only if whoever returns to a room sees into its containers.
  questions: [
    hitom/127, hitom/222, hitom/236, hitom/238, hitom/738, hitom/831, hitom/861
  ]
