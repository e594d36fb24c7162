description: Chooses the visible object that leads to the next landmark, by bearing, height and range too.
messages:
  - human: |-
      A drone was told: "{instruction}"
      It can see:
      {object_details}
      Mind the direction that it was given.
      At or near which of these is the {landmark} most likely to be? Give its name.
