"""What a method sees of a question. It holds nothing that the benchmark's prompt does not show."""

from dataclasses import dataclass, replace

from tom_tasks.metrics import question as documents


@dataclass(frozen=True)
class Question:
    benchmark: str
    story: str
    text: str
    """The question alone."""
    options: tuple[str, ...]
    """Those that the prompt offers. An open question has none."""
    person: str | None
    """Whose view it asks for."""
    prompt: str
    """The benchmark's whole prompt."""
    story_at: int | None
    """Where the story starts in the prompt, if it is there."""

    def with_story(self, story: str) -> "Question":
        """The same question about another story."""
        if self.story_at is None:
            raise ValueError(
                "with_story needs the story in the prompt, and with_prompt or doc_to_text took it out"
            )
        before, after = self.prompt[: self.story_at], self.prompt[self.story_at + len(self.story) :]
        return replace(self, story=story, prompt=before + story + after)

    def with_prompt(self, prompt: str) -> "Question":
        """Other words, to be sent with the benchmark's system message and reply budget."""
        return replace(self, prompt=prompt, story_at=None)


def shown_of(document: documents.Question, prompt: str) -> Question:
    """`prompt` is as the task words it. A document with `orders` must have only one."""
    start, end = document["story_span"]
    story = documents.story_of(document)
    story_at = start if prompt.startswith(document["prompt"][:end]) else prompt.find(story)
    options = document["choices"]
    if document.get("orders"):
        options = [options[index] for index in document["orders"][0]["options"]]
    # An open question's document may list candidates that its prompt keeps back.
    asking = prompt.lower() if story_at < 0 else prompt[story_at + len(story) :].lower()
    is_offered = len(options) > 1 and all(option.strip().lower() in asking for option in options)
    return Question(
        benchmark=document["question_id"].partition("/")[0],
        story=story,
        text=document.get("ask") or document["prompt"][end:].strip(),
        options=tuple(options) if is_offered else (),
        person=document.get("person") or None,
        prompt=prompt,
        story_at=None if story_at < 0 else story_at,
    )
