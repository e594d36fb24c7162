version: 1
description: >-
  Model-written, model-labelled instructions to tune on, in AerialVLN's manner, in OpenFly's and
  in plain prose. A landmark is a thing to fly to, past or over, in flying order.
cases:
  - instruction: >-
      rise to the third floor, spin right 45 degrees and follow the street. after the phone booth go
      left and set down on the flat brown roof.
    landmarks: [phone booth, flat brown roof]
  - instruction: >-
      take off and head for the antena behind you. pass it on the left, cross the canal and land
      infront of the blue factory.
    landmarks: [antena, canal, blue factory]
  - instruction: >-
      go up above the palm trees then down the road to the third intersection. turn right. stop by
      the tables near the kiosk.
    landmarks: [palm trees, third intersection, tables]
  - instruction: >-
      take off turn left and fly over the green bus then move towards the billboard and land
    landmarks: [green bus, billboard]
  - instruction: >-
      lift off and go straight till you see a red truck. turn right at the truck and fly to the gas
      station. land there.
    landmarks: [red truck, gas station]
  - instruction: >-
      fly up to roof height and turn around. move forward passing the bill board on your right then
      decend next to the traffic light
    landmarks: [bill board, traffic light]
  - instruction: >-
      turn 180 degrees go over the fence and get down near white van
    landmarks: [fence, white van]
  - instruction: >-
      now take off and fly towards the lake. turn left and fly along the shore until you reach the
      wooden pier then land on it
    landmarks: [lake, shore, wooden pier]
  - instruction: >-
      ascend a little bit and look down. go to the end of the road, turn left at the bus stop and
      stay over the parking lot
    landmarks: [bus stop, parking lot]
  - instruction: >-
      head to the top of the black skyscraper and turn right. proceed to the helipad and get down
    landmarks: [black skyscraper, helipad]
  - instruction: >-
      take off go forward to the park fly over the pond and the playground and stop at the statue
    landmarks: [park, pond, playground, statue]
  - instruction: >-
      move up and face the brown building. fly to it. then go towrds the cranes by the harbour and
      land on the ship
    landmarks: [brown building, cranes, ship]
  - instruction: >-
      fly between the two chimneys then drop to street level and follow the railway tracks to the
      station
    landmarks: [two chimneys, railway tracks, station]
  - instruction: >-
      go straight for 50 metres and turn slightly left then stop
    landmarks: []
  - instruction: >-
      climb, turn right by 90 degrees and hover for a few seconds.
    landmarks: []
  - instruction: >-
      Proceed straight toward a large grey building with rows of rectangular windows . Then ,
      slightly turn left and move ahead to a tall , narrow tower featuring a pointed spire and a
      light stone facade .
    landmarks: [large grey building, "tall , narrow tower"]
  - instruction: >-
      Head directly to the medium - sized brown warehouse , characterized by a corrugated roof and
      loading doors . It is an industrial structure . Finally , turn right and advance to a white
      dome .
    landmarks: [medium - sized brown warehouse, white dome]
  - instruction: >-
      Advance forward to a dark glass skyscraper , which towers over nearby buildings , then descend
      towards a red and white radio mast with several dishes .
    landmarks: [dark glass skyscraper, red and white radio mast]
  - instruction: >-
      Move ahead to a beige apartment block distinguished by protruding balconies ; afterwards veer
      left to a second beige apartment block , notable for its green roof .
    landmarks: [beige apartment block, second beige apartment block]
  - instruction: >-
      Go straight until you reach the large billboard displaying a colourful advertisement . This
      billboard stands on a rooftop . Next , shift right and continue to the steel bridge spanning
      the river .
    landmarks: [large billboard, steel bridge]
  - instruction: >-
      Fly to the lighthouse. At the lighthouse, turn left and continue to the red barn.
    landmarks: [lighthouse, red barn]
  - instruction: >-
      Before you land at the stadium, fly over the cathedral.
    landmarks: [cathedral, stadium]
  - instruction: >-
      Go to the windmill after passing the grain silos.
    landmarks: [grain silos, windmill]
  - instruction: >-
      After the toll booth, climb twenty metres and make for the hospital.
    landmarks: [toll booth, hospital]
  - instruction: >-
      Fly to the museum, but first circle the obelisk.
    landmarks: [obelisk, museum]
  - instruction: >-
      Your destination is the yellow hangar. Take off, cross the runway and pass the control tower.
    landmarks: [runway, control tower, yellow hangar]
  - instruction: >-
      Reach the marina by way of the old fort.
    landmarks: [old fort, marina]
  - instruction: >-
      On your way to the library, pass over the tennis courts.
    landmarks: [tennis courts, library]
  - instruction: >-
      Head for the school. On the way, fly past the pharmacy.
    landmarks: [pharmacy, school]
  - instruction: >-
      Land beside the cars parked in front of the supermarket.
    landmarks: [cars]
  - instruction: >-
      Avoid the pylons and fly to the greenhouse next to the farmhouse.
    landmarks: [greenhouse]
  - instruction: >-
      Fly away from the castle, over the orchard, and down to the boathouse.
    landmarks: [orchard, boathouse]
  - instruction: >-
      Visit the fountain, the bandstand and the war memorial, in that order.
    landmarks: [fountain, bandstand, war memorial]
  - instruction: >-
      Fly to the mosque, on to the market, and then back to the mosque.
    landmarks: [mosque, market, mosque]
  - instruction: >-
      Make a gentle arc over the reservoir, gain some clearance and hover by the dam for a short
      spell.
    landmarks: [reservoir, dam]
  - instruction: >-
      You will see a ferris wheel ahead. Fly to the wheel, then look for a striped tent and land
      next to it.
    landmarks: [ferris wheel, striped tent]
  - instruction: >-
      Once you have passed the cooling towers, bear right towards the coal heap. From the heap, go
      north to the gatehouse.
    landmarks: [cooling towers, coal heap, gatehouse]
  - instruction: >-
      Swoop under the viaduct, zip past the brewery, and perch on the house with the green door.
    landmarks: [viaduct, brewery, house]
  - instruction: >-
      Keeping the canal on your left, travel 200 m to the lock. Do not cross the footbridge.
    landmarks: [lock]
  - instruction: >-
      Begin the survey at the gazebo, trace a zigzag to the stack of pallets and finish the job at
      the loading dock.
    landmarks: [gazebo, stack of pallets, loading dock]
  - instruction: >-
      Stop at the pagoda across the river once you have flown over the temple gate.
    landmarks: [temple gate, pagoda]
  - instruction: >-
      The observatory is your first stop. From there, head east until the ski lift comes into view,
      and land at its base.
    landmarks: [observatory, ski lift]
  - instruction: >-
      Find the blue tractor. When you get to the tractor, turn around, and finish above the hay
      bales behind the stable.
    landmarks: [blue tractor, hay bales]
  - instruction: >-
      To reach the town hall, first fly past the cinema and then over the roundabout.
    landmarks: [cinema, roundabout, town hall]
  - instruction: >-
      Pass the bakery before turning right towards the fire station, where the flight ends.
    landmarks: [bakery, fire station]
