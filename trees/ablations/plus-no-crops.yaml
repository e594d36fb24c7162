# yaml-language-server: $schema=../tree.schema.json
version: 1
description: The recommended tree, trusting the detector with no check of its crops.
extends: citynav-plus
patch:
  check: remove
