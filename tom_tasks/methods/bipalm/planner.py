"""Turns an episode into the requests that the policy scores. The prompt string is the authors'."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tom_tasks.methods.bipalm.apartment import Place
from tom_tasks.methods.bipalm.episode import Episode, Hypothesis, parse_episode
from tom_tasks.methods.bipalm.vocabulary import ROOMS, Unparsable
from tom_tasks.metrics.question import Read, Splits, as_splits
from tom_tasks.yaml.mmtom_qa import pack


class Step(NamedTuple):
    """An action, with the state and the belief before it."""

    state: str
    belief: list[Place]
    action: str


def build(read: Read, **metadata: Any) -> Splits:
    """The task's `custom_dataset`."""
    questions = pack.load(read)["test"].to_list()
    return as_splits(
        [question | {"extra": question["extra"] | plan(question["prompt"])} for question in questions]
    )


def plan(text: str) -> dict[str, Any]:
    """Returns the requests, each with the option that it speaks for, and the rule that decides from them."""
    try:
        episode = parse_episode(text)
    except Unparsable as error:
        # lm-eval needs a request for every document; this one's result is ignored.
        idle = {"context": "action: ", "action": "wait", "role": "idle"}
        return {"rule": "unparsed", "letter": "", "note": str(error), "requests": [idle]}
    return _belief_plan(episode) if episode.affirmative else _goal_plan(episode)


def _goal_plan(episode: Episode) -> dict[str, Any]:
    requests = [
        _request(episode, hypothesis.goal, step, letter)
        for letter, hypothesis in zip("ab", episode.hypotheses, strict=True)
        for step in _steps(episode, hypothesis)
    ]
    return {"rule": "goal", "letter": "", "note": "", "requests": requests}


def _belief_plan(episode: Episode) -> dict[str, Any]:
    goal = episode.hypotheses[0].goal
    *_, last = _steps(episode, episode.hypotheses[0])
    asked = [place for place in last.belief if place in episode.asked_places]
    if not asked or len(asked) == len(last.belief):
        if asked:
            letter = episode.affirmative
            note = "the only place left"
        else:
            letter = "b" if episode.affirmative == "a" else "a"
            note = "already ruled out"
        return {
            "rule": "settled",
            "letter": letter,
            "note": note,
            "requests": [_request(episode, goal, last, "idle")],
        }
    requests = []
    for removed in last.belief:
        step = last._replace(belief=[place for place in last.belief if place is not removed])
        requests.append(_request(episode, goal, step, "asked" if removed in asked else "other"))
    return {"rule": "belief", "letter": episode.affirmative, "note": "", "requests": requests}


def _request(episode: Episode, goal: str, step: Step, role: str) -> dict[str, str]:
    belief = ", ".join(sorted(map(episode.apartment.label, step.belief)))
    context = (
        f"goal: {goal} \nstate: {step.state} \n"
        f"belief (possible locations the person suspects the {goal} could be): {belief} \naction: "
        " "  # their prompt ends in a space, and they put another before the action
    )
    return {"context": context, "action": step.action, "role": role}


def _steps(episode: Episode, hypothesis: Hypothesis) -> Iterator[Step]:
    apartment = episode.apartment
    room = episode.start_room
    near = ""
    opened: set[Place] = set()
    seen: set[Place] = set()
    for verb, target in episode.actions:
        seen |= {place for place in apartment.places if place.room == room and not place.is_container}
        found = [place for place in apartment.places if place in seen and hypothesis.goal in place.contents]
        unseen = [place for place in apartment.places if place not in seen and place not in hypothesis.not_in]
        name = apartment.label(target) if isinstance(target, Place) else target
        yield Step(_state(episode, room, near, opened), found or unseen, f"{verb} {name}")

        if verb == "walktowards":
            if isinstance(target, Place):
                room = target.room
            elif target in ROOMS.values():
                room = target
            near = "" if name == room else name
        elif isinstance(target, Place):
            seen.add(target)
            if verb == "open":
                opened.add(target)
            else:
                opened.discard(target)


def _state(episode: Episode, room: str, near: str, opened: set[Place]) -> str:
    label = episode.apartment.label
    facts = [
        f"{label(place)} is in the {place.room} and holds {', '.join(sorted(place.contents)) or 'nothing'}."
        for place in episode.apartment.places
    ]
    # These sort last, so that an episode's requests share the long part as a prefix.
    facts.append(f"the person is in the {room}.")
    if near:
        facts.append(f"the person is near {near}.")
    facts += [f"the {label(place)} is open." for place in opened]
    return " ".join(sorted(facts))
