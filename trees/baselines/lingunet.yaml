# yaml-language-server: $schema=../tree.schema.json
version: 1
description: >-
  LingUNet. The instruction makes the kernels that filter each frame.
  `citynav train policy lingunet` makes its weights.
params:
  weights: policies/lingunet.safetensors
do:
  - RunPolicy: {id: policy, weights: $weights}
  - Stop
