description: Chooses a move from what each view holds and the moves so far, after NavGPT.
messages:
  - system: You fly a drone by an instruction, one move at a time. Stop only at its last landmark.
  - human: |-
      Instruction: {instruction}
      Moves so far: {history}
      What you see:
      {surroundings}
      Which move comes next?
