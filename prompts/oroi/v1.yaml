description: Chooses, by name alone, the visible object most likely to lead to the next landmark.
messages:
  - human: |-
      A drone was told: "{instruction}"
      It can see: {objects}.
      At or near which of these is the {landmark} most likely to be? Give its name.
