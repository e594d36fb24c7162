# yaml-language-server: $schema=../tree.schema.json
version: 1
description: The recommended tree, flying straight at each waypoint with no look for obstacles.
extends: citynav-plus
patch:
  guard: remove
