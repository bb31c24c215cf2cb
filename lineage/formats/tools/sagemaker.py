"""SageMaker Ground Truth's output manifest: one line a row, with each job's consolidated label."""

from typing import Any

from lineage.formats.tables.layout import PREDICTION
from lineage.formats.tools.answers import ANNOTATOR, DATA, TIME, Answers
from lineage.formats.tools.content import Content

_METADATA = "-metadata"


def read(content: Content, answers: Answers) -> None:
    answers.titles = {ANNOTATOR: "job-name", TIME: "creation-date"}
    answers.aliases = {"source": DATA + "text"}
    for line, record in content.objects():
        if "source" not in record and "source-ref" not in record:
            raise KeyError("source")
        jobs = [name.removesuffix(_METADATA) for name in record if name.endswith(_METADATA)]
        data = {k: v for k, v in record.items() if k.removesuffix(_METADATA) not in jobs}
        if "source" in data:
            if "text" in data:
                data["data_text"] = data["text"]
            data["text"] = data.pop("source")
        # Only a pointer to the text, but one that tells the rows apart.
        if "source-ref" in data and "id" not in data:
            data["id"] = data.pop("source-ref")
        answers.add(line, None, data)
        for job in jobs:
            about = record[job + _METADATA]
            if "failure-reason" in about or record.get(job) is None:
                answers.skipped["failed"] += 1
            elif (cell := _cell(job, record[job], about, answers)) is None:
                answers.unread[job] += 1
            elif about.get("human-annotated") == "no":
                model = about.get("job-name") or "model"
                when = about.get("creation-date")
                answers.add(line, None, data, {job: cell}, model, when, PREDICTION)
            else:
                answers.add(line, None, data, {job: cell}, None, about.get("creation-date"))


def _cell(job: str, value: Any, about: dict[str, Any], answers: Answers) -> str | None:
    if isinstance(value, list) and "class-map" in about:
        return answers.choices(job, [about["class-map"][number] for number in value], several=True)
    if isinstance(value, dict) and isinstance(value.get("annotations"), dict):
        return answers.spans(job, value["annotations"]["entities"])
    if "class-name" in about:
        return answers.choices(job, [about["class-name"]])
    return answers.choices(job, [value]) if isinstance(value, str) else None
