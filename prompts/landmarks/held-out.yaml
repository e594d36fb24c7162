version: 1
description: >-
  Model-written, model-labelled instructions, labelled as in cases.yaml. Score on them, and tune
  nothing on them.
cases:
  - instruction: >-
      take off and turn right. fly over the shops and stop at the yellow taxi
    landmarks: [shops, yellow taxi]
  - instruction: >-
      go up to the fifth floor level and move forward to the flag pole, turn left and land near the
      dumpster
    landmarks: [flag pole, dumpster]
  - instruction: >-
      takeoff and fly straight towards the big rock then turn left and go to the wooden cabin and
      land on the roof
    landmarks: [big rock, wooden cabin]
  - instruction: >-
      raise up turn left side and cross the highway bridge. go forword and reach the orange
      containers. get down slowly
    landmarks: [highway bridge, orange containers]
  - instruction: >-
      fly above the street lights and keep going until the road ends. turn right and land beside the
      red postbox
    landmarks: [street lights, red postbox]
  - instruction: >-
      turn back and go towards the tall tree near the house. from the tree go right and stop on top
      of the garage
    landmarks: [tall tree, garage]
  - instruction: >-
      take off, pass the swiming pool and head to the basketball court then decend to the ground
    landmarks: [swiming pool, basketball court]
  - instruction: >-
      move forward and turn left at the coffee shop. go straight and turn right at the bank. land
      infront of the hotel entrance
    landmarks: [coffee shop, bank, hotel entrance]
  - instruction: >-
      lift up high and fly across the river towards the white boat. circle the boat and come back to
      the dock
    landmarks: [river, white boat, dock]
  - instruction: >-
      go down the street past two parked cars and a fire hydrant then rise over the brick wall and
      stop
    landmarks: [two parked cars, fire hydrant, brick wall]
  - instruction: >-
      now turn left & fly over the grey building and go near the satellite dish on the roof and stay
      there
    landmarks: [grey building, satellite dish]
  - instruction: >-
      ascend above the buildings look for the green sign board and move towards it. then turn right
      and land on the bridge
    landmarks: [buildings, green sign board, bridge]
  - instruction: >-
      take off facing the sea. fly to the beach umbrellas and turn left follow the road till the
      lifegaurd tower
    landmarks: [beach umbrellas, lifegaurd tower]
  - instruction: >-
      turn right 30 degree and proceed to pink building. go around pink building and proceed to
      telephone pole. land
    landmarks: [pink building, telephone pole]
  - instruction: >-
      get up to the tree top height, go thru the archway and stop at the stairs next to the lamp
      post
    landmarks: [archway, stairs]
  - instruction: >-
      fly forward a little, tilt the camera down and then land
    landmarks: []
  - instruction: >-
      go over the train and turn left. you will see a tunnel. stop before the tunnel
    landmarks: [train, tunnel]
  - instruction: >-
      head toward the building with the cola advert then drop down to the crosswalk and wait there
    landmarks: [building, crosswalk]
  - instruction: >-
      Proceed directly towards a tall white residential tower with curved balconies , then slightly
      turn right and continue straight to a low , red brick school featuring a pitched roof .
    landmarks: [tall white residential tower, "low , red brick school"]
  - instruction: >-
      Walk straight to a light blue office building characterized by a mirrored facade and a stepped
      top , which is large in size . Then turn left and proceed to it .
    landmarks: [light blue office building]
  - instruction: >-
      Start by ascending toward the grey concrete overpass with multiple lanes . Slightly turn left
      and head straight to a medium - sized green storage tank , cylindrical in shape , surrounded
      by pipes .
    landmarks: [grey concrete overpass, medium - sized green storage tank]
  - instruction: >-
      Continue forward until you reach a brown high - rise building with vertical stripes and a flat
      roof . Next , move right towards another high - rise building , black in color , with an
      antenna on top .
    landmarks: [brown high - rise building, high - rise building]
  - instruction: >-
      Head straight for the golden dome , a large religious structure with ornate carvings .
      Afterward , slightly turn right , descend , and approach the small stone pavilion situated
      among trees .
    landmarks: [golden dome, small stone pavilion]
  - instruction: >-
      Move forward to a wide , cream - colored shopping centre that has a glass atrium and rooftop
      vents . It dominates the scene . Finally , go left to a slender clock tower made of red brick
      .
    landmarks: ["wide , cream - colored shopping centre", slender clock tower]
  - instruction: >-
      Advance to the cluster of green trees with dense foliage ; then keep going straight toward a
      silver water tank supported by a steel frame , and stop .
    landmarks: [cluster of green trees, silver water tank]
  - instruction: >-
      Fly straight toward a large stadium exhibiting an oval form and a white canopy . Then make a
      slight left turn and proceed to the dark gray parking structure with open sides , located
      beside a highway .
    landmarks: [large stadium, dark gray parking structure]
  - instruction: >-
      Fly over the vineyard and land in the courtyard of the monastery.
    landmarks: [vineyard, courtyard of the monastery]
  - instruction: >-
      Before heading to the ferry terminal, take a look at the shipwreck.
    landmarks: [shipwreck, ferry terminal]
  - instruction: >-
      Land at the clinic after you have crossed the motorway bridge and passed the water tower.
    landmarks: [motorway bridge, water tower, clinic]
  - instruction: >-
      After circling the minaret, drop to ten metres and follow the avenue to the palace gates.
    landmarks: [minaret, palace gates]
  - instruction: >-
      Go to the red silo. Turn right at the silo and fly on to the wind turbine. Past the turbine
      you will find a small shed; land there.
    landmarks: [red silo, wind turbine, small shed]
  - instruction: >-
      Travel to the quarry via the sawmill.
    landmarks: [sawmill, quarry]
  - instruction: >-
      First the chapel, then the cemetery, and finally the stone bridge.
    landmarks: [chapel, cemetery, stone bridge]
  - instruction: >-
      Please inspect the solar panels on the warehouse, then return to the landing pad.
    landmarks: [solar panels, landing pad]
  - instruction: >-
      Leave the depot behind and climb until you can see the aqueduct. Follow it to the pumping
      station.
    landmarks: [aqueduct, pumping station]
  - instruction: >-
      There is a purple balloon to your right. Approach it, then continue to the carousel opposite
      the ticket office.
    landmarks: [purple balloon, carousel]
  - instruction: >-
      Make your way to the bell tower, passing the covered market as you go.
    landmarks: [covered market, bell tower]
  - instruction: >-
      Ignore the first footbridge and stop at the iron gate just beyond the willow.
    landmarks: [iron gate]
  - instruction: >-
      With the sun at your back, cruise at a steady pace towards the oil rig and hold a hover above
      it.
    landmarks: [oil rig]
  - instruction: >-
      The goal is the glass pyramid. To get there, fly along the hedge and over the car park.
    landmarks: [hedge, car park, glass pyramid]
  - instruction: >-
      Climb to 40 m. Head north-east to the radar dome, swing around it, and descend onto the barge
      moored by the quay.
    landmarks: [radar dome, barge]
  - instruction: >-
      When you reach the totem pole, turn left. Carry on to the log cabin, and end your flight over
      the campfire.
    landmarks: [totem pole, log cabin, campfire]
  - instruction: >-
      Fly from the post office to the university, then to the botanical garden.
    landmarks: [university, botanical garden]
  - instruction: >-
      Skim the wheat field, hop over the row of poplars and settle next to the combine harvester.
    landmarks: [wheat field, row of poplars, combine harvester]
  - instruction: >-
      Finish at the amphitheatre, but before that visit the triumphal arch.
    landmarks: [triumphal arch, amphitheatre]
  - instruction: >-
      Take a wide detour around the smokestack, keep a safe margin, and deliver the parcel to the
      green cottage.
    landmarks: [smokestack, green cottage]
  - instruction: >-
      Go past one white tent and on to another white tent, then land by the flag.
    landmarks: [white tent, white tent, flag]
  - instruction: >-
      Seek out the tall grey monument. Having reached the monument, veer left and aim for the orange
      excavator standing near a pile of sand.
    landmarks: [tall grey monument, orange excavator]
  - instruction: >-
      Turn left, go up 15 metres, and fly straight ahead to the end of the street.
    landmarks: []
  - instruction: >-
      Pass the casino on your left and the theatre on your right before you come down at the taxi
      rank.
    landmarks: [casino, theatre, taxi rank]
