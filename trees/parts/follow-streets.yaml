# yaml-language-server: $schema=../tree.schema.json
version: 1
description: >-
  Look for junctions, lights and names, lay the plan along the streets that have been seen or
  remembered, and plan a route to the next look. It fails where the start is in no street.
do:
  - GoesByStreets
  - RecallStreets
  - SeeStreets: {id: see_streets}
  - ReadSigns: {id: signs}
  - LayOnStreets: {id: lay}
  - FollowStreets: {id: along}
