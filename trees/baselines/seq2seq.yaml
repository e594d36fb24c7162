# yaml-language-server: $schema=../tree.schema.json
version: 1
description: >-
  Seq2Seq. One recurrent network turns the instruction and each frame into an action.
  `citynav train policy seq2seq` makes its weights.
params:
  weights: policies/seq2seq.safetensors
do:
  - RunPolicy: {id: policy, weights: $weights}
  - Stop
