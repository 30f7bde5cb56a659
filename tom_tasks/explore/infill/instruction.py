"""What the writer is told. The examples are model-written."""

from collections.abc import Sequence

RECENT_PASSAGES = 2  # Shown more of the story, a small writer retells earlier events.
# A writer may borrow these from the examples, so the rules look for them.
EXAMPLE_PEOPLE = ("Tom", "Lucy", "Paul")
EXAMPLE_THINGS = ("kitchen", "garden party", "tea tray", "spring fair", "tea towel", "bread bin")
INSTRUCTION = """\
Rewrite an event of a story as natural prose, in one or two short sentences. Keep every fact and every name. \
Add no scenery, and no other event, person, object or place.

Examples:
Event: Tom entered the back kitchen.
Prose: A little later, Tom wandered into the back kitchen.
Event: Lucy left the back kitchen.
Prose: With a yawn, Lucy headed out of the back kitchen.
Event: Tom told privately to Lucy about the garden party.
Prose: Tom had a private word with Lucy and told her about the garden party.
Event: Paul oiled the tea tray without leaving any trace.
Prose: Paul oiled the tea tray, and it looked no different afterwards.
Event: Paul told out loud about the spring fair. While this action was happening, Lucy got distracted and did not \
realize what happened, without anyone noticing the brief lack of attention.
Prose: Speaking out loud, Paul brought up the spring fair. Lucy was daydreaming and did not hear a word of it, \
though nobody noticed her lapse.
Event: Lucy moved the tea towel to the bread bin, which is also located in the back kitchen. While this action was \
happening, Paul witnessed this action in secret (and only this action); also, Tom got distracted and did not realize \
what happened, without anyone noticing the brief lack of attention.
Prose: Lucy picked up the tea towel and put it in the bread bin. Unknown to anyone, Paul secretly saw her do it. \
Tom's mind had wandered for a moment, so he did not see it, but nobody noticed his lapse."""


def writers_prompt(event: str, passages: Sequence[str], advice: Sequence[str]) -> str:
    """`advice` has a sentence for each failed try. Those often borrowed from the story so far, so a retry lacks it."""
    parts = [INSTRUCTION]
    if advice:
        parts.append(f"Take care with the next one. {' '.join(advice)}")
    elif passages:
        parts.append(f"The story so far ends: {' '.join(passages[-RECENT_PASSAGES:])}")
    parts.append(f"Reply with the prose for this event only.\nEvent: {event}\nProse:")
    return "\n\n".join(parts)
