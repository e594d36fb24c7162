description: Lists an instruction's landmarks in flying order.
messages:
  - system: >-
      A landmark is a physical thing that a drone is told to fly to, past or over. Name each in the
      instruction's own words, with its colour and size, in the order in which the drone gets there.
      Leave out directions, distances, plain roads and things that only say where another thing is.
      Name a thing twice only if the drone returns to it.
  - human: |-
      Instruction: {instruction}
      List the landmarks of the instruction.
