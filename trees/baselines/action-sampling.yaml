# yaml-language-server: $schema=../tree.schema.json
version: 1
description: >-
  Draw actions as often as they occur in training. These counts are the built-in city's;
  `citynav frequencies` writes this tree for any training file.
extends: baselines/random
patch:
  sample:
    set:
      stop: 60
      forward: 4106
      turn_left: 811
      turn_right: 907
      up: 773
      down: 172
      left: 0
      right: 0
