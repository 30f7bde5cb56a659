"""What the judge is asked about a passage. Every answer comes from the tracker."""

from collections.abc import Iterator
from typing import NamedTuple

from tom_tasks.explore.infill.rules import Fault
from tom_tasks.explore.infill.steps import Step
from tom_tasks.metrics.readers.yes_no import read_yes_no
from tom_tasks.yaml.exploretom.world.actions import Carry, Change, Enter, Leave, Modifiable, Put, Tell

EVENT, WITNESS, ADDED = "the event", "who witnessed it", "what else happens"
PROMPT = """\
Read the passage, and answer the question from it alone. Begin with yes or no.

Passage: {passage}

Question: {question}"""


class Check(NamedTuple):
    question: str
    answer: bool
    about: str

    def prompt(self, passage: str) -> str:
        return PROMPT.format(passage=passage, question=self.question)

    def fault_in(self, reply: str) -> Fault | None:
        read = read_yes_no(reply, self.question)
        expected = "yes" if self.answer else "no"
        if read == expected:
            return None
        reason = f"the judge disagrees on {self.about}" if read else "the judge says neither yes nor no"
        return Fault(reason, f'A reader who is asked "{self.question}" must answer {expected}.')


def checks_of(step: Step) -> list[Check]:
    """Every step has both answers, so a judge that always gives one of them passes nothing."""
    return [*_on_the_event(step), *_on_witnesses(step), *_on_additions(step)]


def _on_the_event(step: Step) -> Iterator[Check]:
    actor = step.action.actor
    match action := step.action:
        case Enter():
            yield Check(f"Does {actor} go into the {action.room}?", True, EVENT)
            yield Check(f"Does {actor} then leave the {action.room}?", False, EVENT)
        case Leave():
            yield Check(f"Does {actor} leave the {action.room}?", True, EVENT)
            yield Check(f"Does {actor} then come back into the {action.room}?", False, EVENT)
        case Put():
            yield Check(f"Does {actor} move the {action.item} to the {action.container}?", True, EVENT)
            yield Check(f"Is the {action.item} taken out of the {action.container}?", False, EVENT)
        case Carry():
            yield Check(f"Does {actor} take the {action.item} to the {action.room}?", True, EVENT)
            if action.left_behind:
                yield Check(f"Does the {action.left_behind} stay where it was?", True, EVENT)
        case Change():
            yield Check(f"Is it true that {actor} {action.state.deed.format(action.item)}?", True, EVENT)
            yield Check(f"Does the {action.item} look different afterwards?", action.state.visible, EVENT)
        case Tell():
            yield Check(f"Does {actor} {_telling(action)}?", True, EVENT)
            manner = f"privately to {action.listener}" if action.listener else "out loud"
            yield Check(f"Does {actor} speak {manner}?", True, WITNESS)


def _telling(action: Tell) -> str:
    if action.fact.aspect == "topic":
        return f"talk about the {action.fact.subject}"
    article = "" if action.about_person else "the "
    return f"say that {article}{action.fact.subject} is in the {action.value}"


def _on_witnesses(step: Step) -> Iterator[Check]:
    action = step.action
    actor = action.actor
    if step.bystanders:
        yield Check(f"Does the passage say that {actor} is hiding or goes unseen?", False, WITNESS)
    if not isinstance(action, Modifiable):
        return
    perceive = f"hear what {actor} says" if isinstance(action, Tell) else f"see what {actor} does"
    if isinstance(action, Tell) and action.listener not in (None, action.distracted):
        yield Check(f"Does {action.listener} {perceive}?", True, WITNESS)
    if secret := action.secret_witness:
        yield Check(f"Does {secret} {perceive}?", True, WITNESS)
        yield Check(f"Does {actor} know that {secret} is watching or listening?", False, WITNESS)
    if distracted := action.distracted:
        yield Check(f"Does {distracted} {perceive}?", False, WITNESS)
        yield Check(f"Does anyone notice that {distracted} is distracted?", False, WITNESS)


def _on_additions(step: Step) -> Iterator[Check]:
    yield Check(f"Does the passage mention any person other than {' and '.join(step.people)}?", False, ADDED)
    if isinstance(step.action, Modifiable):
        yield Check("Does the passage mention a person arriving or going away?", False, ADDED)
    if isinstance(step.action, Tell | Change):  # their plain sentences name no room
        known = [
            place for place in (step.room, getattr(step.action, "value", None)) if isinstance(place, str)
        ]
        besides = f" other than the {' or the '.join(dict.fromkeys(known))}" if known else ""
        yield Check(f"Does the passage name a room or building{besides}?", False, ADDED)
