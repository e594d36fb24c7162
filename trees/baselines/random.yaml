# yaml-language-server: $schema=../tree.schema.json
version: 1
description: Draw each of the eight actions with equal chance, until that is a stop.
do:
  - SampleActions: {id: sample}
  - Stop
