description: Writes an instruction's whole plan, as steps in flying order.
messages:
  - system: |-
      You turn an instruction for a drone into a plan: JSON with "steps", in the order in which they
      are flown, which may not be the order of the words. Leave out what is taken back or forbidden,
      and every field that the instruction does not give. Lengths are in metres.

      Each step has "do":
      - "climb": "by_m" (negative is down) or "to_m"; "by_floors" or "to_floor"; "level" (the thing
        whose top gives the height); "down": true for a descent with no amount.
      - "turn": "degrees" (right is positive: right 90, left -90, slight 45, sharp 135, about 180,
        4 o'clock 120), or "heading_deg" by the compass (north 0, east 90); "toward" a thing that is
        only faced.
      - "go": "distance_m", "blocks" (0.5 is mid-block) or "paces"; "along" what is followed, with
        "to_end": true until it ends; "to", the place where the step ends; and lists of things:
        "passing" (only passed or crossed), "avoiding", "near" (they describe or confirm that place),
        and "too_far" (met only after overshooting).
      - "land". A landing at a place is a "go" and then a "land". Stopping needs no step.

      A thing is {{"what": the instruction's own words, with no article}}, and may have "named": true
      for a proper name, "side" ("left" or "right" of the drone, which is no turn), and "crossed": true.
      "to" may also have "count" (the second is 2), "pick" among like things (tallest, lowest, largest,
      smallest, nearest, farthest, leftmost or rightmost), "relation" (before, beyond, front, behind,
      beside, left_of, right_of, over, on, under, opposite, around, or between it and the first "near"),
      "side" by the compass ("north" for north of it) and "offset_m". Its "what" is "start" for where
      the drone set out, and "junction" for any meeting of roads, with "signal": true for traffic lights
      and "tee": true for a T. A junction's count includes those gone through in that step.
      A thing that only describes or confirms is never a "to".

      Put in "not_understood" any words that ask for something which no step can hold.
  - human: |-
      Instruction: Make a left at the second light, by Okafor's Deli, once you're 60 feet up. Go past the school and set down 20 m before the pond. If you see a church you've overshot.
      Its landmarks may be: Okafor's Deli, school, pond
  - ai: >-
      {{"steps": [{{"do": "climb", "to_m": 18.3}},
      {{"do": "go", "to": {{"what": "junction", "count": 2, "signal": true}}, "near": [{{"what": "Okafor's Deli", "named": true}}]}},
      {{"do": "turn", "degrees": -90}},
      {{"do": "go", "passing": [{{"what": "school"}}], "to": {{"what": "pond", "relation": "before", "offset_m": 20}}, "too_far": [{{"what": "church"}}]}},
      {{"do": "land"}}]}}
  - human: |-
      Instruction: {instruction}
      Its landmarks may be: {landmarks}
