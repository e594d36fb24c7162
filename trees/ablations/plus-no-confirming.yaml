# yaml-language-server: $schema=../tree.schema.json
version: 1
description: The recommended tree, stopping at the first object that it believes in.
extends: citynav-plus
patch:
  approach: {set: {places: 1, within_m: 1000, max_doubt: 1000}}
