# yaml-language-server: $schema=../tree.schema.json
version: 1
description: CityNavAgent without its semantic map. Off the memory graph, it walks at random.
extends: citynav
patch:
  explore: remove
