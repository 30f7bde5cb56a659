"""The names, rooms, objects and topics that stories are made of. The lists are model-written.

Any edit changes every seed's stories, so it must raise `rows.FORMAT_VERSION` and the tasks' versions.
"""

from __future__ import annotations

from typing import NamedTuple

from tom_tasks.explore.actions import State
from tom_tasks.explore.draws import Draws


def _listed(text: str) -> tuple[str, ...]:
    return tuple(" ".join(entry.split()) for entry in text.split(","))


NAMES = _listed(
    """Adaeze, Anders, Beatriz, Bogdan, Chiara, Cormac, Dagny, Dmitri, Esther, Farid, Fiona, Goran, Greta,
    Hamid, Helga, Imani, Ingrid, Javier, Jorge, Kavya, Kenji, Leila, Lorenzo, Malik, Marta, Nadia, Nikhil,
    Odile, Omar, Pablo, Priya, Quentin, Rashid, Rosa, Sanjay, Sigrid, Tariq, Thandi, Ulrich, Uma, Vera,
    Viktor, Wanda, Wilbur, Ximena, Yara, Yusuf, Zainab"""
)

# All hide what they hold, and no name is part of another place's, so a reply can name exactly one.
CONTAINERS = _listed(
    """wicker hamper, steel trunk, pine crate, tin canister, felt sack, oak cupboard, green rucksack,
    copper casket, bamboo cabinet, grey suitcase, enamel locker, cedar coffer, rubber holdall, clay urn,
    lidded barrel, striped carton, iron strongbox, walnut dresser, linen knapsack, yellow cooler"""
)

# A reader must be able to tell from the sentence alone whether a change can be seen afterwards.
STATES = (
    State("is painted bright orange", "painted the {} bright orange", True),
    State("has a large purple bow on it", "tied a large purple bow around the {}", True),
    State("is covered in gold glitter", "covered the {} in gold glitter", True),
    State("has a big white star on it", "stuck a big white star on the {}", True),
    State("is smeared with thick mud", "smeared thick mud all over the {}", True),
    State("has been disinfected", "disinfected the {} without leaving any trace", False),
    State("has been marked with invisible ink", "marked the {} with invisible ink", False),
    State("has been weighed", "weighed the {} and left it looking just as before", False),
    State("has been photographed", "photographed the {} without touching it", False),
    State("has been waterproofed", "waterproofed the {} with a spray that cannot be seen or smelled", False),
)


class Theme(NamedTuple):
    rooms: tuple[str, ...]
    items: tuple[str, ...]
    topics: tuple[str, ...]


THEMES = tuple(
    Theme(*map(_listed, lists))
    for lists in (
        (
            "telescope dome, chart library, instrument workshop",
            "brass sextant, star atlas, spare eyepiece",
            "comet sighting, cleaning rota, eclipse expedition, faulty tracking motor, open night plans",
        ),
        (
            "potting shed, fern house, seed vault",
            "garden trowel, rain gauge, pruning saw",
            "aphid outbreak, orchid delivery, frost warning, compost shortage, irrigation repairs",
        ),
        (
            "harbour office, net loft, boat shed",
            "hand compass, fog horn, tide almanac",
            "dredging timetable, mooring fees, regatta route, stranded trawler, ferry strike",
        ),
        (
            "signal cabin, parcel depot, ticket hall",
            "guard's whistle, station clock, hole punch",
            "tunnel closure, sleeper service, platform renumbering, fare increase, lost freight wagon",
        ),
        (
            "kiln room, glazing studio, pottery showroom",
            "rolling pin, sample tile, carving loop",
            "firing schedule, cobalt supplier, cracked batch, craft market stall, apprentice intake",
        ),
        (
            "ski hut, rescue station, drying room",
            "ice axe, climbing helmet, signal mirror",
            "avalanche drill, closed ridge path, helicopter visit, snowfall record, missing trail sign",
        ),
        (
            "recording booth, tape archive, mixing suite",
            "tuning fork, metronome, studio microphone",
            "album deadline, guest drummer, royalty dispute, soundproofing quote, radio interview",
        ),
        (
            "hay barn, milking parlour, farmhouse pantry",
            "cow bell, horseshoe, butter mould",
            "lambing season, tractor loan, broken fence, county show entry, barley price",
        ),
        (
            "fencing hall, trophy room, equipment annex",
            "stopwatch, practice mask, bronze medal",
            "tournament draw, new referee, membership dues, floor resurfacing, coaching vacancy",
        ),
        (
            "print shop, bindery, paper cellar",
            "ink roller, magnifying glass, embossing stamp",
            "misprinted calendar, rush order, typeface licence, press overhaul, poetry anthology",
        ),
        (
            "aquarium gallery, pump room, quarantine bay",
            "diving torch, conch shell, water thermometer",
            "octopus escape, filter replacement, school tour, coral donation, feeding times",
        ),
        (
            "hangar, weather hut, pilots' canteen",
            "model glider, flight logbook, pair of goggles",
            "runway repainting, fuel rationing, air display, crosswind limits, instructor's retirement",
        ),
    )
)

_CONTAINERS_PER_STORY = 4
_STATES_PER_STORY = 5


class Cast(NamedTuple):
    """What one story may mention."""

    people: list[str]
    rooms: list[str]
    item: str
    containers: list[str]
    states: list[State]
    topics: list[str]


def draw_cast(draws: Draws, people: int, rooms: int) -> Cast:
    theme = draws.one(THEMES)
    return Cast(
        people=draws.some(NAMES, people),
        rooms=draws.some(theme.rooms, rooms),
        item=draws.one(theme.items),
        containers=draws.some(CONTAINERS, _CONTAINERS_PER_STORY),
        states=draws.some(STATES, _STATES_PER_STORY),
        topics=draws.shuffled(theme.topics),
    )
