"""The changes that a generated story may make to an object."""

from tom_tasks.yaml.exploretom.world.actions import State

# A reader must be able to tell from the deed alone whether it can be seen afterwards.
STATES = [
    State("is painted bright orange", "painted the {} bright orange", visible=True),
    State("has a large purple bow on it", "tied a large purple bow around the {}", visible=True),
    State("is covered in gold glitter", "covered the {} in gold glitter", visible=True),
    State("has a big white star on it", "stuck a big white star on the {}", visible=True),
    State("is smeared with thick mud", "smeared thick mud all over the {}", visible=True),
    State("has been disinfected", "disinfected the {} without leaving any trace", visible=False),
    State("has been marked with invisible ink", "marked the {} with invisible ink", visible=False),
    State("has been weighed", "weighed the {} and left it looking just as before", visible=False),
    State("has been photographed", "photographed the {} without touching it", visible=False),
    State(
        "has been waterproofed",
        "waterproofed the {} with a spray that cannot be seen or smelled",
        visible=False,
    ),
]
