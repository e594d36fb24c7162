description: Chooses, by name alone, the visible object most likely to lead to the next landmark.
messages:
  - system: >-
      A drone is looking for a landmark that it cannot see yet. It will fly to one of the objects
      that it can see, and look again from there.
  - human: |-
      Instruction: {instruction}
      Visible objects: {objects}
      Which one of the visible objects is most likely to be near the {landmark}, or on the way to it?
      Give its name as it is listed.
