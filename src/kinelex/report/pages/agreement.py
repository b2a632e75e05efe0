"""The page of `agreement`, whose plots of totals that of `evaluate` has too."""

from typing import Any

from kinelex.evaluation.agreeing import Agreement
from kinelex.evaluation.pair_tables import behaviour_table, means_table, totals_tables
from kinelex.evaluation.pairs import Pair
from kinelex.report.pages.figures import Plot, picture
from kinelex.report.plots.agreement import FIGURES, agreement_size, plot_agreement, plot_bland_altman, plot_totals

_MOST_PLOTTED = 24  # behaviours over all pairs, with two plots each
_MOST_PAIRS_A_PLOT = 7  # markers that can be told apart
_SMALL = (3.5, 3.0)


def agreement_page(result: Agreement) -> dict[str, Any]:
    measured = sum(pair.has_background for pair in result.pairs)
    size = agreement_size(len(result.labels), measured)
    return {
        "title": "Agreement",
        "headlines": [result.headline()],
        "notes": result.notes,
        "means": means_table(result.pairs),
        "pictures": [
            picture(title, "", size, plot_agreement, result, figure=figure)
            for figure, title in FIGURES.items()
            if 0 < measured <= _MOST_PAIRS_A_PLOT
        ],
        "pairs": [pair_section(pair, len(result.pairs)) for pair in result.pairs],
        "paragraphs": [result.methods()["text"]],
    }


def pair_section(pair: Pair, pairs: int) -> dict[str, Any]:
    """For a page that has so many `pairs`. The longest behaviours get plots of their own."""
    pictures: list[Plot] = []
    longest = sorted(pair.behaviours, key=lambda label: -sum(pair.behaviours[label].seconds))[: _MOST_PLOTTED // pairs]
    if pair.has_background and len(pair.recordings) > 1:
        for label in filter(longest.__contains__, pair.behaviours):
            pictures.append(picture(f"Time: {label}", "", _SMALL, plot_totals, pair, label=label))
            pictures.append(picture(f"Limits: {label}", "", _SMALL, plot_bland_altman, pair, label=label))
        for title, plot in (("Bouts", plot_totals), ("Limits: bouts", plot_bland_altman)):
            pictures.append(picture(title, "", (_SMALL[0], 3.6), plot, pair, measure="counts"))
    return {"name": pair.name, "tables": [behaviour_table(pair), *totals_tables(pair)], "pictures": pictures}
