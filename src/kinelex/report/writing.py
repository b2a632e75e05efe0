"""One result becomes one page that needs no other file."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from kinelex._utils.parallel import using_jobs
from kinelex._utils.tables import clock, counted, duration, percent
from kinelex._utils.validation import require
from kinelex.datasets.writing import write_text
from kinelex.errors import SettingError
from kinelex.evaluation.methods_text import versions
from kinelex.evaluation.recording_results import RecordingEvaluation
from kinelex.evaluation.results import ClipEvaluation, Evaluation
from kinelex.evaluation.sources import as_timelines
from kinelex.evaluation.summary import Summary
from kinelex.types import Event, PathLike, Timeline
from kinelex.video.addresses import redacted

if TYPE_CHECKING:
    from kinelex.evaluation.agreeing import Agreement
    from kinelex.evaluation.sweeping import Sweep


def write_report(
    path: PathLike,
    result: "Evaluation | Sweep | Agreement | Summary | Timeline | Sequence[Evaluation | Timeline | Event]",
    *,
    model: Any = None,
    rules: Mapping[str, Any] | None = None,
    command: str | None = None,
    n_jobs: int | None = -1,
) -> None:
    """Write a page that works offline. It holds its own plots and previews, and links the videos relative to itself.

    Args:
        path: The HTML file. An earlier one stays whole until the new one is.
        result: What `evaluate`, `compare`, `sweep`, `agreement`, `summarize`, `detect` or `timelines` returned.
        model: For events, the `Recognizer` that found them, so that the methods paragraph can describe it.
        rules: For events, the thresholds with which they were found, likewise.
        command: The command line to record on the page.
        n_jobs: Workers for the previews; −1 is every core.
    """
    require(isinstance(path, str | os.PathLike), f"the page's path comes first; got {type(path).__name__}")
    model = getattr(model, "model_", model)
    require(model is None or hasattr(model, "summary"), "model is a Recognizer that has been fitted or loaded")
    with using_jobs(n_jobs):
        template, content = _page(path, result, model, rules or {})
    content = {"settings": {}, "data": {}} | content
    page = _templates().get_template(template)
    write_text(path, page.generate(**content, command=command and _discreet(command), versions=versions()))


def _page(path: PathLike, result: Any, model: Any, rules: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    # Each page is imported when it is needed: that of `detect` should not wait for Matplotlib or scikit-learn.
    items = list(result) if isinstance(result, list | tuple) else [result]
    if (timelines := as_timelines(result)) or not items:
        from kinelex.report.pages.detection import detection_page

        return "detection.html", detection_page(path, timelines or [], model, rules)
    if any(all(isinstance(item, kind) for item in items) for kind in (ClipEvaluation, RecordingEvaluation)):
        from kinelex.report.pages.evaluation import evaluation_page

        return "evaluation.html", evaluation_page(path, items)
    from kinelex.evaluation.agreeing import Agreement
    from kinelex.evaluation.sweeping import Sweep
    from kinelex.report.pages.agreement import agreement_page
    from kinelex.report.pages.summary import summary_page
    from kinelex.report.pages.sweep import sweep_page

    if isinstance(result, Agreement):
        return "agreement.html", agreement_page(result)
    if isinstance(result, Summary):
        return "summary.html", summary_page(result)
    if isinstance(result, Sweep):
        return "sweep.html", sweep_page(path, result)
    kinds = ", ".join(sorted({type(item).__name__ for item in items}))
    raise SettingError(
        f"a report shows evaluations of one kind, a sweep, an agreement, a summary or events; got {kinds}"
    )


def _discreet(command: str) -> str:
    """The command without passwords, and without the folders that say whose machine it ran on."""
    command = re.sub(r"\S*://\S*", lambda url: redacted(url[0]), command)
    for folder, short in ((Path.cwd(), "."), (Path("~").expanduser(), "~")):
        if folder.name:
            command = re.sub(rf"(?<![^\s'\"=]){re.escape(str(folder))}(?![^\s'\"/\\])", short, command)
    return command


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kinelex.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "duration": duration, "clock": clock, "counted": counted}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment
