# yaml-language-server: $schema=../tree.schema.json
version: 1
description: The recommended tree, following the paper's OROI when no landmark is in view.
extends: citynav-plus
patch:
  search: remove
