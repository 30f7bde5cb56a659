"""Stories as rows with the release's columns, which is how the tasks and the scorer take them."""

from collections.abc import Sequence

from tom_tasks.explore.stories.trials import Quiz

# Rises when a column changes its meaning, or when a seed stops giving the same stories.
FORMAT_VERSION = 1

Row = dict[str, str]


def story_rows(quiz: Quiz, story_id: int | str, total: int, right: Sequence[bool] = ()) -> list[Row]:
    """One row a question. `right` says which of them a model got right, if one was asked."""
    setting = quiz.draft.setting
    text = quiz.text
    interesting_orders = {question.order for question in quiz.questions if question.interesting}
    first_order = [ok for question, ok in zip(quiz.questions, right, strict=False) if question.order == 1]
    shared = {
        "sprop=is_false_belief_story_1st": str(1 in interesting_orders),
        "sprop=is_false_belief_story_1st_and_2nd": str(bool(interesting_orders & {1, 2})),
        "sprop=story_accuracy_1st_raw": str(sum(first_order) / len(first_order)) if first_order else "",
        "sprop=story_accuracy_1st_infilled": "",
        "sprop=global_idx": str(story_id),
        "param=story_type": setting.story_type,
        "param=num_stories_total": str(total),
        "param=max_sentences": str(setting.max_sentences),
        "param=num_people": str(setting.people),
        "param=num_moves": str(setting.moves),
        "param=num_rooms": str(setting.rooms),
        "format_version": str(FORMAT_VERSION),
    }
    return [
        {
            "story_structure": text,
            "infilled_story": "",
            "question": question.text,
            "expected_answer": question.answer,
            "qprop=params": repr((list(question.mind) or None, question.fact.subject, question.relation)),
            "qprop=nth_order": str(question.order),
            "qprop=non_unique_mental_state": str(question.interesting),
            **shared,
        }
        for question in quiz.questions
    ]
