# yaml-language-server: $schema=../tree.schema.json
version: 1
description: The recommended tree, taking the paper's five views at every decision.
extends: citynav-plus
patch:
  aim: remove
