# yaml-language-server: $schema=../tree.schema.json
version: 1
description: >-
  CityNavAgent with a trained waypoint predictor in place of its planner.
  `citynav train waypoints` makes its weights.
extends: citynav
params:
  weights: policies/waypoints.safetensors
patch:
  approach:
    replace:
      PredictWaypoint: {id: approach, weights: $weights}
