# What stories are made of. The lists are model-written.
# Any edit changes every seed's stories, so it must raise `rows.FORMAT_VERSION` and the tasks' versions.
names:
  [Adaeze, Anders, Beatriz, Bogdan, Chiara, Cormac, Dagny, Dmitri, Esther, Farid, Fiona, Goran, Greta,
   Hamid, Helga, Imani, Ingrid, Javier, Jorge, Kavya, Kenji, Leila, Lorenzo, Malik, Marta, Nadia,
   Nikhil, Odile, Omar, Pablo, Priya, Quentin, Rashid, Rosa, Sanjay, Sigrid, Tariq, Thandi, Ulrich,
   Uma, Vera, Viktor, Wanda, Wilbur, Ximena, Yara, Yusuf, Zainab]

# All hide what they hold, and no name is part of another place's, so a reply can name exactly one.
containers:
  [wicker hamper, steel trunk, pine crate, tin canister, felt sack, oak cupboard, green rucksack,
   copper casket, bamboo cabinet, grey suitcase, enamel locker, cedar coffer, rubber holdall, clay urn,
   lidded barrel, striped carton, iron strongbox, walnut dresser, linen knapsack, yellow cooler]

themes:
  - rooms: [telescope dome, chart library, instrument workshop]
    items: [brass sextant, star atlas, spare eyepiece]
    topics: [comet sighting, cleaning rota, eclipse expedition, faulty tracking motor, open night plans]
  - rooms: [potting shed, fern house, seed vault]
    items: [garden trowel, rain gauge, pruning saw]
    topics: [aphid outbreak, orchid delivery, frost warning, compost shortage, irrigation repairs]
  - rooms: [harbour office, net loft, boat shed]
    items: [hand compass, fog horn, tide almanac]
    topics: [dredging timetable, mooring fees, regatta route, stranded trawler, ferry strike]
  - rooms: [signal cabin, parcel depot, ticket hall]
    items: [guard's whistle, station clock, hole punch]
    topics: [tunnel closure, sleeper service, platform renumbering, fare increase, lost freight wagon]
  - rooms: [kiln room, glazing studio, pottery showroom]
    items: [rolling pin, sample tile, carving loop]
    topics: [firing schedule, cobalt supplier, cracked batch, craft market stall, apprentice intake]
  - rooms: [ski hut, rescue station, drying room]
    items: [ice axe, climbing helmet, signal mirror]
    topics: [avalanche drill, closed ridge path, helicopter visit, snowfall record, missing trail sign]
  - rooms: [recording booth, tape archive, mixing suite]
    items: [tuning fork, metronome, studio microphone]
    topics: [album deadline, guest drummer, royalty dispute, soundproofing quote, radio interview]
  - rooms: [hay barn, milking parlour, farmhouse pantry]
    items: [cow bell, horseshoe, butter mould]
    topics: [lambing season, tractor loan, broken fence, county show entry, barley price]
  - rooms: [fencing hall, trophy room, equipment annex]
    items: [stopwatch, practice mask, bronze medal]
    topics: [tournament draw, new referee, membership dues, floor resurfacing, coaching vacancy]
  - rooms: [print shop, bindery, paper cellar]
    items: [ink roller, magnifying glass, embossing stamp]
    topics: [misprinted calendar, rush order, typeface licence, press overhaul, poetry anthology]
  - rooms: [aquarium gallery, pump room, quarantine bay]
    items: [diving torch, conch shell, water thermometer]
    topics: [octopus escape, filter replacement, school tour, coral donation, feeding times]
  - rooms: [hangar, weather hut, pilots' canteen]
    items: [model glider, flight logbook, pair of goggles]
    topics: [runway repainting, fuel rationing, air display, crosswind limits, instructor's retirement]
