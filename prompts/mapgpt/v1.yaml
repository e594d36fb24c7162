description: Chooses a move from the views, the places visited and a running plan, after MapGPT.
messages:
  - system: >-
      You fly a drone by an instruction, one move at a time. Keep a plan of what is left to do, and
      do not return to a place without reason. Stop only at the last landmark.
  - human: |-
      Instruction: {instruction}
      Your plan: {plan}
      Moves so far: {history}
      What you see, and the places that you have visited:
      {surroundings}
      Which move comes next?
