# yaml-language-server: $schema=../tree.schema.json
version: 1
description: The recommended tree, forgetting at each look the objects seen before.
extends: citynav-plus
patch:
  track: {set: {persist: false}}
