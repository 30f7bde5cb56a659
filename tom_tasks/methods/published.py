"""The published methods, written as a user would write theirs.

The prompt strings are those of FANToM (Kim et al. 2023) and SimToM (Wilf et al. 2023, MIT licence).
"""

import re
from collections.abc import Awaitable, Callable

from tom_tasks.methods.question import Question

Ask = Callable[..., Awaitable[str]]

STEP_BY_STEP = "Let's think step by step."
COT_PAPER = "fantom"  # the one benchmark for which that paper fixes the prompt, to the letter
# What ends a benchmark's prompt, or would forbid reasoning.
NO_REASONING = re.compile(
    r"Answer:\Z"
    r"| (?:Do not give|Answer (?:the question )?without) any explanation\.\Z"
    r"| Short Answer\.\Z"
    r'| Respond with just "\(A\)" or "\(B\)"\n\Z'
    r"| Please provide answer without explanations\.(?=\nStory:)"
)


async def direct(question: Question, ask: Ask) -> str:
    return await ask(question)


async def cot(question: Question, ask: Ask) -> str:
    asking = NO_REASONING.sub("", question.prompt)
    # Elsewhere the instruction gets a line of its own, since a prompt may end in its last option.
    start = f"{asking} " if question.benchmark == COT_PAPER else f"{asking.rstrip()}\n"
    think = start + STEP_BY_STEP
    reasoning = await ask(think)
    return await ask(question.with_prompt(f"{think} {reasoning}\n\nTherefore, the answer is:"))


async def simtom(question: Question, ask: Ask) -> str:
    if question.benchmark == "tomi":
        return await _simtom_on_tomi(question, ask)
    if question.benchmark == "bigtom":
        return await _simtom_on_bigtom(question, ask)
    if question.person is None:
        return await ask(question)
    events = f"The following is a sequence of events:\n\n{question.story}"
    known = await ask(f"{events}\n\nWhich events does {question.person} know about?")
    return await ask(question.with_story(known))


async def _simtom_on_tomi(question: Question, ask: Ask) -> str:
    asking = BASED_ON.format(question=question.with_story("").prompt.removeprefix("\n"))
    if question.person is None:
        return await ask(f"{question.story}\n{asking}")
    known = await ask(TOMI_PERSPECTIVE.format(character=question.person, story=question.story))
    return await ask(f"{known}\nYou are {question.person}.\n{asking}\n{TOMI_CLOSING}\n")


async def _simtom_on_bigtom(question: Question, ask: Ask) -> str:
    with_options = question.with_story("").prompt.replace("Story: \nQuestion: ", "", 1)
    asking = BASED_ON.format(question=with_options.removesuffix("\nAnswer:"))
    reply = await ask(BIGTOM_PERSPECTIVE.format(name=question.person, story=question.story))
    known = reply.rpartition(":")[2].strip()
    return await ask(f"{known}\nYou are {question.person}.\n{asking}\n{BIGTOM_CLOSING}\n")


BASED_ON = "Based on the above information, answer the following question:\n{question}"
TOMI_PERSPECTIVE = (
    "The following is a sequence of events about some characters, that takes place in multiple locations.\n"
    "Your job is to output only the events that the specified character, {character}, knows about.\n"
    "Here are a few rules:\n"
    "1. A character knows about all events that they do.\n"
    "2. If a character is in a certain room/location, that character knows about all other events that happens "
    "in the room. This includes other characters leaving or exiting the location, the locations of objects in "
    "that location, and whether somebody moves an object to another place.\n"
    "3. If a character leaves a location, and is NOT in that location, they no longer know about any events that "
    "happen within that location. However, they can re-enter the location.\n\n"
    "Story:\n{story}\n\n"
    "What events does {character} know about? Only output the events according to the above rules, do not "
    "provide an explanation."
)
TOMI_CLOSING = "Keep your answer concise, one sentence is enough. You must choose one of the above choices."
BIGTOM_PERSPECTIVE = (
    "\nImagine you are {name}, and consider this story that has an unexpected event.\n{story}\n"
    "If the last sentence of the story says {name} notices, sees or realizes the unexpected event in this story, "
    "simply output the original story with nothing changed.\n"
    "However, if the sentence says you are not aware of the changes in this story, output only the events you "
    "know, i.e., the sentences before the unexpected event happens.\n"
    "Output either the original story or the edited story, nothing else.\n\n"
    "Format your answer as follows:\nSees/Notices/Realizes: (Yes/No)\nStory:"
)
BIGTOM_CLOSING = (
    "Answer the questions based on the context. Keep your answer concise, few words are enough, maximum one "
    "sentence. Answer as 'Answer:<option>)<answer>'."
)
