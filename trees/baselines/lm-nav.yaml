# yaml-language-server: $schema=../tree.schema.json
version: 1
description: >-
  After LM-Nav. Fly the remembered walk whose views best match the landmarks, and never explore.
  It needs --memory.
do:
  - ExtractLandmarks: {id: read, prompt: landmarks@1}
  - TakeOff: {height_m: 10}
  - Fallback:
      - Sequence:
          id: exploit
          do:
            - MemoryLookup: {radius_m: 100}
            - DijkstraTraverse: {objective: cosine, skip: false}
            - FlyToWaypoint
      - Stop
  - Stop
