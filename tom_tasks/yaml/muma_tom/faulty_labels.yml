- reason: The label calls a coherent statement the least likely, although another contradicts itself.
  questions: [
    muma_tom/577/4, muma_tom/1817/2, muma_tom/1817/4
  ]
- reason: The question names somebody whom the story calls by another name.
  questions: [
    muma_tom/4150/1, muma_tom/4150/2, muma_tom/4150/3, muma_tom/4150/4, muma_tom/4162/1, muma_tom/4162/2,
    muma_tom/4162/3, muma_tom/4162/4, muma_tom/4224/1, muma_tom/4224/2, muma_tom/4224/3, muma_tom/4224/4,
    muma_tom/4329/1, muma_tom/4329/2, muma_tom/4329/3, muma_tom/4329/4, muma_tom/4429/1, muma_tom/4429/2,
    muma_tom/4429/3, muma_tom/4429/4, muma_tom/4487/1, muma_tom/4487/2, muma_tom/4487/3, muma_tom/4487/4,
    muma_tom/4525/1, muma_tom/4525/2, muma_tom/4525/3, muma_tom/4525/4, muma_tom/4559/1, muma_tom/4559/2,
    muma_tom/4559/3, muma_tom/4559/4, muma_tom/4575/1, muma_tom/4575/2, muma_tom/4575/3, muma_tom/4575/4,
    muma_tom/4618/1, muma_tom/4618/2, muma_tom/4618/3, muma_tom/4618/4, muma_tom/4656/1, muma_tom/4656/2,
    muma_tom/4656/3, muma_tom/4656/4, muma_tom/5103/1, muma_tom/5103/2, muma_tom/5103/3, muma_tom/5103/4
  ]
