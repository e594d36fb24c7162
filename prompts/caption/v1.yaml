description: Names the objects and regions in one view, as phrases for a detector.
messages:
  - human: >-
      This picture was taken by a drone over a city. List up to eight objects and regions that you
      can see in it, most prominent first. Name each in two or three words, with its colour where
      that tells it from others. Leave out the sky.
