# yaml-language-server: $schema=tree.schema.json
version: 1
description: CityNavAgent. Follow the memory graph when it is in reach, otherwise explore.
params:
  reach_m: 20.0
do:
  - ExtractLandmarks: {id: read, prompt: landmarks@1}
  - TakeOff: {height_m: 10}
  - Loop:
      until: AllLandmarksReached
      limit: 14
      on_limit: succeed
      do:
        - Fallback:
            # Global memory: the walk most likely to pass the remaining landmarks in order.
            - Sequence:
                id: exploit
                do:
                  - MemoryLookup: {radius_m: $reach_m}
                  - DijkstraTraverse
            # Open-vocabulary perception, then planning from landmark to object to waypoint.
            - Sequence:
                id: explore
                do:
                  - Perceive: {id: look, prompt: caption@1, turns_deg: [-144, -72, 0, 72, 144]}
                  - SelectOROI: {id: choose, prompt: oroi@1}
                  - PlanWaypoint
            - RandomWalk
        - FlyToWaypoint
        - AdvanceLandmarks
  - Stop
