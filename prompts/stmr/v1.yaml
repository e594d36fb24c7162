description: Chooses a move from a top-down map written as a matrix, after STMR.
messages:
  - system: >-
      You fly a drone by an instruction, one move at a time. The matrix is a map from above: its top
      is ahead of you, and its right is your right. Stop only at the last landmark.
  - human: |-
      Instruction: {instruction}
      Your plan: {plan}
      Moves so far: {history}
      Map:
      {surroundings}
      Which move comes next?
