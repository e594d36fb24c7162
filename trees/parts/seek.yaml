# yaml-language-server: $schema=../tree.schema.json
version: 1
description: Find the landmarks one after another, and do at each what the plan says.
params: {reach_m: 20.0, height_m: 26.0}
do:
  - Loop:
      until: AllLandmarksReached
      limit: 40
      do:
        - Fallback:
            - Sequence: {id: by_street, do: [Subtree: {tree: parts/follow-streets}]}
            - Sequence: {id: exploit, do: [Subtree: {tree: parts/recall, reach_m: $reach_m}]}
            - Sequence: {id: explore, do: [Subtree: {tree: parts/explore, height_m: $height_m}]}
            - RandomWalk
        - KeepClear: {id: avoid}
        - ReactiveSequence: [ReadSignsOnTheWay: {id: glance}, Subtree: {tree: parts/fly-route}]
        - AdvanceLandmarks: {id: advance}
        - IfThenElse: {if: HasArrived, then: [Subtree: {tree: parts/arrive}]}
