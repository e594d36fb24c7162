description: Chooses a move from the landmarks in sight, as the next step of a story, after VELMA.
messages:
  - human: |-
      A drone follows this instruction, and stops when it is beside the last landmark.
      Instruction: {instruction}
      Its moves so far: {history}
      {surroundings}
      What is its next move?
