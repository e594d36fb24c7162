# yaml-language-server: $schema=../tree.schema.json
version: 1
description: Fly to where the plan is likeliest to end.
do:
  - Invert: [IsOnStreets]  # `FollowStreets` keeps its own actions for that
  - PlanBestGuess
  - ReactiveSequence: [AvoidObstacles, FlyToWaypoint]
  - AdvanceLandmarks
