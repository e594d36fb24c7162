version: 1
description: Model-written, model-labelled choices, which common sense or the instruction settles.
cases:
  - instruction: turn left and land on the fishing boat
    landmark: fishing boat
    objects: [office block, car park, lake, trees, road]
    leads: [lake]
  - instruction: go up a bit and head for the freight train
    landmark: freight train
    objects: [lawn, railway tracks, apartment building, billboard]
    leads: [railway tracks]
  - instruction: fly over the shops then stop at the swings
    landmark: swings
    objects: [motorway, warehouse, glass building, playground, street lamp]
    leads: [playground]
  - instruction: Find the parked airliner and hover above it.
    landmark: parked airliner
    objects: [forest, runway, houses, pond, church]
    leads: [runway]
  - instruction: take off, turn right and proceed to the goal posts
    landmark: goal posts
    objects: [rooftop, road, sports field, brick building, bus]
    leads: [sports field]
  - instruction: Head for the cargo ship, then land on the quay.
    landmark: cargo ship
    objects: [hill, harbour, school, pavement, hedge, van]
    leads: [harbour]
  - instruction: go forward till you see a tractor
    landmark: tractor
    objects: [skyscraper, farm field, traffic light, shop front]
    leads: [farm field]
  - instruction: Continue to the petrol pumps.
    landmark: petrol pumps
    objects: [trees, canal, gas station, apartment building, lawn, fence]
    leads: [gas station]
  - instruction: descend near the gravestones
    landmark: gravestones
    objects: [factory, highway, church, swimming pool, billboard]
    leads: [church]
  - instruction: rise to roof height and find the ambulance
    landmark: ambulance
    objects: [hospital, park, river, warehouse, trees]
    leads: [hospital]
  - instruction: Proceed straight to the yellow excavator .
    landmark: yellow excavator
    objects: [garden, construction site, lake, cafe, statue]
    leads: [construction site]
  - instruction: fly to the deck chairs and stop
    landmark: deck chairs
    objects: [railway, office block, road, beach, chimney]
    leads: [beach]
  - instruction: turn around and go to the ducks
    landmark: ducks
    objects: [car park, pond, tall building, bus stop, road]
    leads: [pond]
  - instruction: Land next to the shopping trolleys.
    landmark: shopping trolleys
    objects: [woods, supermarket, river, tennis court, house]
    leads: [supermarket]
  - instruction: move on to the traffic lights and turn left
    landmark: traffic lights
    objects: [rooftop, lawn, intersection, lake, trees]
    leads: [intersection]
  - instruction: Fly to the picnic tables.
    landmark: picnic tables
    objects: [highway, factory, skyscraper, park, railway tracks, truck]
    leads: [park]
  - instruction: head towards the forklift and land
    landmark: forklift
    objects: [playground, beach, warehouse, church, flower bed]
    leads: [warehouse]
  - instruction: Go to the diving board.
    landmark: diving board
    objects: [road, garage, hedge, swimming pool, street lamp]
    leads: [swimming pool]
  - instruction: get to the footbridge then turn right
    landmark: footbridge
    objects: [apartment building, stream, billboard, rooftop, car]
    leads: [stream]
  - instruction: Stop above the red taxi.
    landmark: red taxi
    objects: [lake, trees, street, rooftop, lawn]
    leads: [street]
  - instruction: follow the hedge until you reach the kiosk
    landmark: kiosk
    objects: [road, hedge, tall building, pond, car park]
    leads: [hedge]
  - instruction: Keep to the tram lines as far as the museum.
    landmark: museum
    objects: [trees, river, tram lines, warehouse, billboard]
    leads: [tram lines]
  - instruction: go along the fence to the blue shed
    landmark: blue shed
    objects: [road, lawn, house, fence, street lamp, car]
    leads: [fence]
  - instruction: The sculpture is behind the cinema. Fly to the sculpture.
    landmark: sculpture
    objects: [bank, cinema, car park, road, trees]
    leads: [cinema]
  - instruction: stop by the benches near the bandstand
    landmark: benches
    objects: [office block, road, bandstand, truck, bridge]
    leads: [bandstand]
  - instruction: Land on the helipad on top of the hotel.
    landmark: helipad
    objects: [park, river, school, hotel, road, bus]
    leads: [hotel]
  - instruction: fly up the canal till you see the mill
    landmark: mill
    objects: [canal, road, houses, trees, pylon]
    leads: [canal]
  - instruction: Cross the orchard to find the old well.
    landmark: old well
    objects: [barn, lane, wall, orchard, tractor]
    leads: [orchard]
  - instruction: turn right and look for the satellite dishes
    landmark: satellite dishes
    objects: [river, lawn, road, rooftop, trees]
    leads: [rooftop]
  - instruction: Advance to the smokestack .
    landmark: smokestack
    objects: [park, factory, beach, school, fountain]
    leads: [factory]
