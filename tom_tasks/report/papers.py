"""Each paper's column layout, and the scores that its authors published."""

import csv
from pathlib import Path

from tom_tasks.questions.mmtom_qa import TYPES

HUMAN = "Human"
SOURCES = {
    "fantom_short": "Kim et al. 2023, the README of github.com/skywalker023/fantom",
    "opentom": "Xu et al. 2024, arXiv 2402.06044, Table 2 (means of five samples of 50 stories)",
    "mmtom_qa": "Jin et al. 2024, the authors' text-only leaderboard",
    "tinytom": "Axiomic Labs 2026, the card of AxiomicLabs/Tiny_Theory_of_Mind",
}
# OpenToM's paper has older fine-location labels and another scorer, and pools multihop questions.
OTHER_RULES = ("loc_fine_1st", "loc_fine_2nd", "multihop_1st", "multihop_2nd")
_ORDERS = {"1st": "(F)", "2nd": "(S)"}
COLUMNS = {
    "fantom": {
        "all_star": "All*",
        "all": "All",
        "all_closed": "All closed",
        "belief_choice": "Belief Choice",
        "belief_dist": "Belief Dist.",
        "belief_token_f1": "Belief token-F1",
        "answerability_all": "Answerability All",
        "answerability_list": "Answerability List",
        "answerability_yn": "Answerability Y/N",
        "info_access_all": "Info-Access All",
        "info_access_list": "Info-Access List",
        "info_access_yn": "Info-Access Y/N",
        "fact_token_f1": "Fact token-F1",
    },
    "tinytom": {"acc_token_norm": "Per token", "acc_norm": "Per character", "acc": "Summed"},
    "opentom": {
        **{
            f"{name}_{order}": f"{title} {mark}"
            for name, title in (("loc_coarse", "Loc coarse"), ("loc_fine", "Loc fine"), ("multihop", "MHop"))
            for order, mark in _ORDERS.items()
        },
        "attitude": "Attitude",
        "macro_f1": "Mean",
    },
    "mmtom_qa": {
        **{f"acc_type_{name.replace('.', '_')}": name for name in TYPES[:3]},
        "acc_belief": "Belief",
        **{f"acc_type_{name.replace('.', '_')}": name for name in TYPES[3:]},
        "acc_goal": "Goal",
        "acc": "All",
    },
    "exploretom": {
        "acc": "All",
        "acc_1st": "First order",
        "acc_2nd": "Second order",
        "acc_factual": "Factual",
        "acc_interesting": "Interesting",
        "acc_substring": "Substring rule",
    },
}


def published_scores(task: str) -> dict[str, dict[str, float]]:
    """Model -> metric -> fraction. The files hold percentages, as printed."""
    if task not in SOURCES:
        return {}
    with (Path(__file__).parent / "published" / f"{task}.csv").open(encoding="utf-8") as file:
        return {
            row.pop("model"): {name: round(float(cell) / 100, 4) for name, cell in row.items() if cell}
            for row in csv.DictReader(file)
        }
