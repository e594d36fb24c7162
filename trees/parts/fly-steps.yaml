# yaml-language-server: $schema=../tree.schema.json
version: 1
description: Fly steps of the plan as they are stated, with no search.
params: {after: take_off}
do:
  - ForEachStep:
      after: $after
      do:
        - Switch:
            port: step_kind
            cases:
              climb: [ForceSuccess: [FindLevel], ForceSuccess: [Climb]]  # as far as there is room
              turn: [Turn]
              go: [Forward]
              return: [ReturnToStart: {descend: false}]
              home: [ReturnToStart]
              land: [ForceSuccess: [TouchDown]]
