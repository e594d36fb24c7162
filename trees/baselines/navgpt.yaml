# yaml-language-server: $schema=../tree.schema.json
version: 1
description: >-
  After NavGPT's idea, and no reproduction of it. A language model picks each move from the names
  of what is in view.
do:
  - TakeOff: {id: take_off, height_m: 24}
  - Loop:
      until: StopChosen
      limit: 12
      on_limit: succeed
      do:
        - Perceive: {id: look, turns_deg: [-90, 0, 90]}
        - DescribeViews: {id: describe}
        - ChooseMove: {id: choose, prompt: navgpt@1}
        - FlyToWaypoint
  - Stop
