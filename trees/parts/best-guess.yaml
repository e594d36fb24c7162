# yaml-language-server: $schema=../tree.schema.json
version: 1
description: Fly to where the plan is likeliest to end.
do:
  - PlanBestGuess
  - ReactiveSequence: [AvoidObstacles, FlyToWaypoint]
  - AdvanceLandmarks
