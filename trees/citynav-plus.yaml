# yaml-language-server: $schema=tree.schema.json
version: 1
description: >-
  The recommended tree. Fly what the plan states as it is stated. For each place that has to be found,
  weigh all that is seen or remembered against the whole plan, along streets and through the air,
  search where it is likeliest, and stop only at one confirmed from a second place.
  With a street map, fly the route that fits best.
params: {reach_m: 20.0, height_m: 26.0}
do:
  - ExtractLandmarks: {id: read, prompt: landmarks@1, required: false}
  - ReadDirections: {id: directions, prompt: plan@1}
  - ListPlaces: {id: places}
  - StartMap: {id: map}
  - ProposeStreets: {id: propose, beam: 24}
  - LocateLandmarks
  - TakeOff: {id: take_off, height_m: null, unstated_m: 26}
  - Fallback:
      - Sequence: {id: streets, do: [Subtree: {tree: parts/follow-map}]}
      - Sequence:
          - ForceSuccess: {id: stated, do: [Subtree: {tree: parts/fly-steps, after: take_off}]}
          - Fallback:
              - Budget:
                  id: seek
                  actions: 410
                  do: [Subtree: {tree: parts/seek, reach_m: $reach_m, height_m: $height_m}]
              - Budget: {id: last_try, actions: 60, do: [Subtree: {tree: parts/best-guess}]}
          - Sequence: {id: onward, do: [Subtree: {tree: parts/arrive}]}
      - Stop
  - Land: {id: land}
  - Stop
