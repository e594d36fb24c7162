# yaml-language-server: $schema=../tree.schema.json
version: 1
description: >-
  Look, weigh what was seen, and plan a route: to a likely landmark, to where one may be hidden,
  or toward what may lead to one.
params: {height_m: 26.0}
do:
  - IfThenElse:
      if: SeeksJunction
      then: [SeeStreets: {id: see_junctions, below: true}, LocateLandmarks: {stories: 400}]
  - AimCamera: {id: aim}
  - Perceive: {id: look, captions: false, passed: true, boxes: 3, like_boxes: 5, min_score: 0.002}
  - TrackObjects: {id: track}
  - Sequence: {id: check, do: [LocateLandmarks: {stories: 300}, CheckCrops]}  # a rough belief picks the crops
  - LocateLandmarks
  - Sequence: {id: advice, do: [Subtree: {tree: parts/advise}]}
  - Reconsider: {id: reconsider}
  - Fallback:
      - FollowDirections: {id: follow, height_m: $height_m, over_streets_m: 16}  # to see into side streets
      - ApproachLandmark: {id: approach, height_m: $height_m}
      - SearchUnseen: {id: search, height_m: $height_m}
      - Sequence:
          - Perceive: {prompt: caption@1, ports: {gaze: no_gaze}}
          - SelectOROI: {id: choose, prompt: oroi@1}
          - PlanWaypoint
  - LookAgain: {id: look_again}
