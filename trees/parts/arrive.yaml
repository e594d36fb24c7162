# yaml-language-server: $schema=../tree.schema.json
version: 1
description: At a landmark, take up the plan's height and heading, and fly the steps that it states next.
do:
  - ForceSuccess: [Arrive, Subtree: {tree: parts/fly-steps, after: landmark}]
