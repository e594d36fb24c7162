# yaml-language-server: $schema=../tree.schema.json
version: 1
description: The recommended tree, deaf to the instruction's turns and distances.
extends: citynav-plus
patch:
  directions: remove
