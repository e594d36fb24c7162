# yaml-language-server: $schema=../tree.schema.json
version: 1
description: >-
  Look for junctions, lights, names and plain things, and weigh the plan again. Where the way on
  likeliest keeps to streets, plan a route along them to the next look.
do:
  - MayGoByStreets: {id: may}
  - RecallStreets
  - SeeStreets: {id: see_streets}
  - ReadSigns: {id: signs}
  - ChartStreets: {id: chart}
  - LocateLandmarks
  - ForceSuccess:
      - AimAlongStreets: {id: aim_along}
      - Perceive: {id: spot, captions: false, passed: true, boxes: 3, min_score: 0.002, ports: {landmarks: plain_things}}
      - TrackObjects: {ports: {landmarks: plain_things}}
      - LocateLandmarks: {stories: 300}
      - CheckCrops
      - LocateLandmarks
  - FollowStreets: {id: along}
