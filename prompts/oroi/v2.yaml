description: Chooses the visible object that leads to the next landmark, by bearing, height and range too.
messages:
  - system: >-
      A drone is looking for a landmark that it cannot see yet. It will fly to one of the objects
      that it can see, and look again from there. Prefer one that lies in the direction that the
      instruction gives, and far enough away to open a new view.
  - human: |-
      Instruction: {instruction}
      Visible objects:
      {object_details}
      Which one of the visible objects is most likely to be near the {landmark}, or on the way to it?
      Give only its name, as it is listed.
