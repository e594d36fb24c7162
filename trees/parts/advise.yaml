# yaml-language-server: $schema=../tree.schema.json
version: 1
description: >-
  Have a model that sees point at what the detector misses, settle a close call, and check an object
  before the drone flies to it. Each answer is evidence, right with the chance `believe`.
params: {model: language, believe: 0.8}
do:
  - IfThenElse:
      if: {ModelCanSee: {id: sees, model: $model}}
      then:
        - ForceSuccess:
            - Invert: [IsFound: {id: is_found}]
            - Point:
                id: point
                prompt: point@1
                model: $model
                believe: $believe
                calls: 8
                turns_deg: []
                views_from: [scene]
                ports: {found: point_found, picture: point_picture, x: point_x, y: point_y}
            - LocateLandmarks
        - ForceSuccess:
            - SettleCloseCall: {id: settle, prompt: settle@1, model: $model, believe: $believe, calls: 6}
            - LocateLandmarks
        # Again after each answer, which may have put another object first.
        - ForceSuccess:
            - Retry:
                attempts: 4
                do:
                  - Invert:
                      - ConfirmLandmark: {id: confirm, prompt: confirm@1, model: $model, believe: $believe, calls: 14}
                      - LocateLandmarks
