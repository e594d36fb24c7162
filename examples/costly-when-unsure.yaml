version: 1
description: Use the cheap models, and call the costly one only to point, settle and confirm.
extends: citynav-plus
patch:
  advice:
    replace:
      - Sequence: [Subtree: {tree: parts/advise, model: costly, believe: 0.9}]
