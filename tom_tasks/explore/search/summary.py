"""What a search found, beside what chance finds: distributions, differences with intervals, and caveats."""

from collections.abc import Mapping, Sequence
from statistics import fmean, median, stdev
from typing import Any

from tom_tasks.explore.search.effort import Verdict
from tom_tasks.explore.search.folder import method_of
from tom_tasks.report.writers.markdown import markdown_grid

Stories = Sequence[Sequence[Verdict]]

SEARCH = "search"
BEST_OF_RANDOM = "best_of_random"
UNSELECTED = "unselected"
ALL_RANDOM = "all_random"
RENAMED = "renamed"
_LABELS = {
    BEST_OF_RANDOM: "Hardest of random",
    UNSELECTED: "First random story",
    ALL_RANDOM: "Every random story",
}
METHODS = {"learned": "Learned search", "astar": "A* search"}
BINS = ("0", "<=0.2", "<=0.4", "<=0.6", "<=0.8", "<1", "1")


def compare(groups: Mapping[str, Stories]) -> dict[str, Any]:
    """Describes each group, and compares the search with the groups that have one story for each trial."""
    return {
        "story_accuracy": {name: _distribution(stories) for name, stories in groups.items()},
        "search_minus": {
            name: difference(groups[SEARCH], groups[name])
            for name in (BEST_OF_RANDOM, UNSELECTED)
            if name in groups
        },
    }


def caveat(searched: Mapping[str, Any], scored: Mapping[str, Any] | None = None) -> str:
    """Takes the records of the model searched against and, for a transfer, of the one scored."""
    chosen = f"These stories were chosen against {_model_name(searched)}."
    if scored:
        return f"{chosen} The accuracies here are those of {_model_name(scored)}, scored afterwards."
    return (
        f"{chosen} Its accuracy on them is a minimum over many tries, not its typical accuracy, which the"
        " unselected random stories show. They are no neutral test of it or of any other model."
    )


def render(summary: Mapping[str, Any]) -> str:
    method = METHODS[method_of(summary.get("transfer_from", summary))]
    labels = {SEARCH: method, **_LABELS}
    table = [["Stories", "Count", "Questions", "Unanswered", "Mean", "Min", "Median", "Max", *BINS]]
    differences = []
    for findings, suffix in ((summary, ""), (summary.get(RENAMED), ", renamed")):
        if not findings:
            continue
        for name, group in findings["story_accuracy"].items():
            shares = [f"{group[key]:.3f}" for key in ("unanswered", "mean", "min", "median", "max")]
            counts = [group["stories"], group["questions"]]
            table.append([labels[name] + suffix, *counts, *shares, *group["histogram"].values()])
        for name, gap in findings["search_minus"].items():
            differences.append(f"{method} minus {labels[name].lower()}{suffix}: {_in_words(gap)}")
    lines = [
        summary["caveat"],
        "",
        "Accuracy by story, and how many stories fall in each range:",
        markdown_grid(table, escape=str),  # our own words, for a terminal
        "",
        *differences,
    ]
    if RENAMED in summary:
        lines.append(_on_renaming(summary))
    if spent := summary.get("questions"):
        lines.append(_on_spending(spent))
    if summary["warning"]:
        lines.append(f"Warning: {summary['warning']}")
    return "\n".join(lines)


def _on_spending(spent: Mapping[str, int]) -> str:
    text = (
        f"Of a budget of {spent['budget']} questions, the search spent {spent[SEARCH]} and random"
        f" over-generation {spent[BEST_OF_RANDOM]}"
    )
    if RENAMED in spent:
        text += f", and the renamed stories took {spent[RENAMED]}"
    return f"{text}; {spent['distinct']} distinct ones went to the model."


def _on_renaming(summary: Mapping[str, Any]) -> str:
    covered = summary[RENAMED]["story_accuracy"][SEARCH]["stories"] if summary[RENAMED] else 0
    text = "Any search keeps its lucky draws, so judge it by its gain on the renamed stories."
    if covered < summary["stories"]:
        text += f" The budget left room to rename {covered} of the {summary['stories']} trials."
    return text


def _model_name(record: Mapping[str, Any]) -> str:
    arguments = record["model_args"]
    name = arguments.get("pretrained") or arguments.get("model") or "a model"
    return f"{name} (--model {record['model']}, --scoring {record['scoring']})"


def _accuracy(verdicts: Sequence[Verdict]) -> float:
    return fmean(verdict.right for verdict in verdicts)


def _bin(accuracy: float) -> str:
    if accuracy == 1:
        return "1"
    for fifths, name in enumerate(BINS[:5]):
        if accuracy <= fifths / 5:
            return name
    return "<1"


def _distribution(stories: Stories) -> dict[str, Any]:
    accuracies = [_accuracy(story) for story in stories]
    bins = [_bin(accuracy) for accuracy in accuracies]
    return {
        "stories": len(stories),
        "questions": sum(map(len, stories)),
        "unanswered": fmean(not verdict.answered for story in stories for verdict in story),
        "mean": fmean(accuracies),
        "min": min(accuracies),
        "median": median(accuracies),
        "max": max(accuracies),
        "histogram": {name: bins.count(name) for name in BINS},
        "values": accuracies,
    }


def difference(searched: Stories, other: Stories) -> dict[str, Any]:
    """Returns the mean difference in accuracy over paired trials, with its 95% interval.

    Trials are independent, so their spread accounts for the selection inside each. The interval is
    Student's, because a bootstrap over a handful of trials gives one that is too narrow.
    """
    from scipy import stats

    gaps = [_accuracy(ours) - _accuracy(theirs) for ours, theirs in zip(searched, other, strict=True)]
    trials = len(gaps)
    mean = fmean(gaps)
    interval = None
    if max(gaps) - min(gaps) > 1e-9:  # identical differences say nothing of their spread
        # `stats.t.interval` rounds differently, and would change the last digit of a stored run's summary.
        margin = float(stats.t.ppf(0.975, df=trials - 1)) * stdev(gaps) / trials**0.5
        interval = [max(-1.0, mean - margin), min(1.0, mean + margin)]
    return {"mean": mean, "interval_95": interval, "trials": trials}


def _in_words(difference: Mapping[str, Any]) -> str:
    mean = f"{difference['mean']:+.3f}"
    interval = difference["interval_95"]
    if interval is None:
        return f"{mean}; no interval, which needs at least two trials that differ."
    low, high = interval
    if high < 0:
        finding = "harder"
    elif low > 0:
        finding = "easier"
    else:
        finding = "not shown to be harder or easier"
    return (
        f"{mean}, 95% interval {low:+.3f} to {high:+.3f} over {difference['trials']} paired trials:"
        f" the search's stories are {finding}."
    )
