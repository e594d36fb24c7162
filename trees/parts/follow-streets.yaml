# yaml-language-server: $schema=../tree.schema.json
version: 1
description: >-
  Look for junctions, lights, names and plain things, and lay the plan both along the streets that
  have been seen or remembered and through the air. Where the streets fit better, plan a route along
  them to the next look. Otherwise fail, until the evidence changes.
do:
  - MayGoByStreets: {id: may}
  - RecallStreets
  - SeeStreets: {id: see_streets}
  - ReadSigns: {id: signs}
  - ForceSuccess:
      - Retry:  # lay it again once the detector has been asked
          attempts: 2
          do:
            - LayOnStreets: {id: lay, beam: 24}
            - Invert:
                - IsOnStreets
                - AimAlongStreets: {id: aim_along}
                - Perceive: {id: spot, captions: false, passed: true, boxes: 3, min_score: 0.002, ports: {landmarks: plain_things}}
                - TrackObjects: {ports: {landmarks: plain_things}}
                - LocateLandmarks: {stories: 300}
                - CheckCrops
  - LocateLandmarks
  - WeighProposals: {id: weigh}
  - FollowStreets: {id: along}
