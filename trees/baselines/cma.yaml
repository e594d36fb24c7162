# yaml-language-server: $schema=../tree.schema.json
version: 1
description: >-
  CMA. A recurrent network attends to the words, and through them to each frame.
  `citynav train policy cma` makes its weights.
params:
  weights: policies/cma.safetensors
do:
  - RunPolicy: {id: policy, weights: $weights}
  - Stop
