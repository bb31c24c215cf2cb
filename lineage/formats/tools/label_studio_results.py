"""The values that Label Studio's controls give, which all of its exports share."""

from typing import Any

from lineage.formats.json.values import as_list
from lineage.formats.tools.answers import Answers

PATH_SEPARATOR = " > "


def cell_of(question: str, values: list[dict[str, Any]], answers: Answers) -> str | None:
    """One annotation's answer to one question, or None if no kind of task can hold it."""
    first = values[0]
    if "start" in first:
        # In HTML and dialogues, `start` is a path or a paragraph, and not a place in a text.
        if "labels" in first and "startOffset" not in first:
            spans = [
                {
                    "start": each["start"],
                    "end": each["end"],
                    "label": name,
                    "text": each.get("text"),
                    "on": each.get("on"),
                }
                for each in values
                if each["start"] != each["end"]  # a click without a drag marks nothing
                for name in as_list(each["labels"])
            ]
            return answers.spans(question, spans)
    elif "choices" in first:
        picked = [_path(choice) for each in values for choice in as_list(each["choices"])]
        answers.controls[question] = "choices"
        # Only where several may be chosen is none an answer. See `Answers.count_blanks`.
        cell = answers.choices(question, picked, several=not picked)
        return cell if picked else None
    elif "taxonomy" in first:
        paths = [_path(path) for each in values for path in as_list(each["taxonomy"])]
        answers.controls[question] = "taxonomy"
        cell = answers.choices(question, paths, several=True)
        return cell if paths else None
    elif len(values) == 1 and (field := first.keys() & {"rating", "number"}):
        answers.kinds[question] = "ordinal" if "rating" in field else "number"
        control = answers.controls[question] = field.pop()
        return first[control] or None
    elif len(values) == 1 and list(first.get("ranker") or ()) == ["rank"]:  # without buckets
        return answers.ranking(question, first["ranker"]["rank"])
    elif "selected" in first:
        return answers.choices(question, [first["selected"]])
    elif first.keys() == {"text"}:
        answers.comments.add(question)
        typed = (each["text"] for each in values)
        return "\n".join(text if isinstance(text, str) else "\n".join(text) for text in typed)
    answers.unread[question] += len(values)
    return None


def _path(choice: Any) -> Any:
    """A nested choice is the list of the choices that lead to it."""
    return PATH_SEPARATOR.join(choice) if isinstance(choice, list) else choice
