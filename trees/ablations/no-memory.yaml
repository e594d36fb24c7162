# yaml-language-server: $schema=../tree.schema.json
version: 1
description: CityNavAgent without its global memory. It explores all the way.
extends: citynav
patch:
  exploit: remove
