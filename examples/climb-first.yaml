version: 1
description: The recommended tree, climbing clear of the roofs before it starts.
extends: citynav-plus
patch:
  take_off: {after: [ClimbUntilClear: {clear_m: 80}]}
