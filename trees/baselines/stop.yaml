# yaml-language-server: $schema=../tree.schema.json
version: 1
description: Stop at once. A benchmark on which this scores is too easy.
do:
  - Stop
