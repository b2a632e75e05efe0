"""The page of `summarize`."""

from dataclasses import replace
from typing import Any

from kinelex.evaluation.summary import Summary
from kinelex.report.pages.figures import picture
from kinelex.report.plots import budgets
from kinelex.report.plots.style import SQUARE, matrix_size, rows_size

_BANDS_A_PLOT = 30
_MOST_BANDS = 300
_MOST_VALUES = 8  # of a column by which budgets are drawn


def summary_page(result: Summary) -> dict[str, Any]:
    count, notes = len(result.labels), list(result.notes)
    ethograms = []
    for first in range(0, min(len(result.recordings), _MOST_BANDS), _BANDS_A_PLOT):
        part = replace(result, recordings=result.recordings[first : first + _BANDS_A_PLOT])
        title = "Ethogram" if not first else f"Ethogram, from recording {first + 1}"
        size = budgets.ethogram_size(len(part.recordings), count)
        ethograms.append(picture(title, "", size, budgets.plot_ethogram, part))
    if len(result.recordings) > _MOST_BANDS:
        notes.append(f"The ethograms show the first {_MOST_BANDS} recordings. The totals count all.")
    caption = "A dot is a recording, and a bar is their mean."
    pictures = [picture("Time budget", caption, rows_size(count, 0.3), budgets.plot_budget, result)]
    for column in [name for name in result.columns[0] if name not in ("path", "crop")]:
        values = len({row[column] for row in result.columns})
        if 1 < values <= _MOST_VALUES and values < len(result.recordings):
            size = rows_size(count * values, 0.3)
            pictures.append(picture(f"Time budget by {column}", caption, size, budgets.plot_budget, result, by=column))
    if result.bin_seconds:
        pictures.append(picture("Over time", "All recordings together.", SQUARE, budgets.plot_bins, result))
    caption = "Shades are shares of each row."
    pictures.append(picture("Transitions", caption, matrix_size(count), budgets.plot_transitions, result))
    overall, by_recording, _ = result.tables()
    return {
        "title": "Summary",
        "headlines": [result.headline()],
        "notes": notes,
        "overall": overall,
        "ethograms": ethograms,
        "pictures": pictures,
        "by_recording": by_recording,
        "paragraphs": [result.methods()["text"]],
    }
