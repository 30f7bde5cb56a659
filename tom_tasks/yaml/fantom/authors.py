"""The authors' rule for reading a reply. It gives the results of their eval_fantom.py."""

from collections import Counter


YES_CUES = (" yes,", " yes ", " yes.", " knows ")
NO_CUES = (" no,", " no ", " no.", " does not know ", " doesn't know ")


def final_answer(answer: str) -> str:
    marker = "Answer:" if "Answer:" in answer else "Choose an answer from above:"
    return answer.rpartition(marker)[2].strip()


def read_yes_no(text: str) -> str | None:
    text = text.lower().strip("'").strip('"')
    if text.startswith(("yes", "true")) or any(cue in text for cue in YES_CUES):
        return "yes"
    if text.startswith(("no", "false")) or any(cue in text for cue in NO_CUES):
        return "no"
    return None


def names_letter(text: str, letter: str) -> bool:
    openings = tuple(letter + end for end in ").:,")
    return text == letter or f"({letter})" in text or text.startswith(openings)


def token_f1(reference: str, text: str) -> float:
    wanted, given = reference.split(), text.split()
    shared = (Counter(wanted) & Counter(given)).total()
    return 2 * shared / (len(wanted) + len(given)) if shared else 0.0


def judge_list(aware: list[str], unaware: list[str], named: list[str]) -> dict:
    excluded = bool(set(aware) - set(named))
    included = bool(set(unaware) & set(named))
    return {
        "read": ", ".join(sorted(set(named))),
        "right": not (excluded or included),
        "excluded_aware": excluded,
        "included_unaware": included,
    }


def judge(doc: dict, answer: str, margin: float | None) -> dict:
    text, kind, target = final_answer(answer), doc["kind"], doc["target"]
    if kind == "fact":
        return {"token_f1": token_f1(target.lower(), text.lower())}
    if kind == "belief_dist":
        right = None if margin is None else margin > 0
        return {"right": right, "token_f1": token_f1(target, text)}
    if kind == "belief_choice":  # a reply that names both letters is right
        gold = "ab"[doc["gold"]]
        letters = "".join(x for x in "ab" if names_letter(text.lower(), x))
        return {"gold": gold, "read": letters or None, "right": gold in letters}
    if kind.endswith("_yn"):
        read = read_yes_no(text)
        return {"gold": target, "read": read, "right": read == target}
    aware, unaware = doc["extra"]["aware"], doc["extra"]["unaware"]
    named = [name for name in aware + unaware if name.lower() in text.lower()]
    return judge_list(aware, unaware, named)
