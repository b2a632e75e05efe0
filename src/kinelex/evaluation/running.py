"""Evaluating recognisers by cross-validation."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from kinelex._utils.parallel import using_jobs
from kinelex._utils.validation import as_list, require, require_number
from kinelex.evaluation.clips import evaluate_clips
from kinelex.evaluation.recordings import evaluate_recordings
from kinelex.evaluation.results import Evaluation
from kinelex.evaluation.splits import check_cv, split
from kinelex.features.pretrained import Pretrained
from kinelex.recognizer import Recognizer
from kinelex.training.corpus import Corpus, on_readable
from kinelex.training.examples import TrainingSet, training_set
from kinelex.training.fitting import warn_of_unused_settings
from kinelex.training.recipe import Recipe


def evaluate(
    model: Recognizer,
    data: Any,
    labels: Any = None,
    groups: Any = None,
    *,
    cv: str | int = "auto",
    repeats: int = 1,
    details: bool = False,
) -> Any:
    """Cross-validate a recogniser's settings. Everything, the dictionary too, is fitted anew in each fold.

    Args:
        model: Its settings are used, and it is left as it is.
        data: A `Dataset`, or videos with `labels` and optionally `groups`. Those replace a data set's own.
        cv: `group` leaves one group out and `clip` one clip; `halves` trains on half of the groups, then swaps; a
            number is that many stratified folds of whole groups. `auto` is the table's own split if it has one, else
            `group` for up to 12 groups, else 5 folds.
        repeats: Seeds, counted from the model's `random_state`.
        details: Also compute what a report shows: each channel alone, and the learning curve.

    Returns:
        A `ClipEvaluation`, or for recordings a `RecordingEvaluation`.
    """
    return compare([model], data, labels, groups, cv=cv, repeats=repeats, details=details)[0]


def compare(
    models: Sequence[Recognizer],
    data: Any,
    labels: Any = None,
    groups: Any = None,
    *,
    cv: str | int = "auto",
    repeats: int = 1,
    details: bool = False,
) -> list[Evaluation]:
    """Evaluate several recognisers on the same folds. The first one's seed, jobs and cache serve all."""
    models = as_list("recognisers", models)
    require(models and all(isinstance(model, Recognizer) for model in models), "give one Recognizer or more")
    require_number("repeats", repeats, 1, 1000, whole=True)
    cv, recipes = check_cv(cv), [Recipe.of(model.get_params(deep=False)) for model in models]
    first = recipes[0]
    corpus = Corpus(first.cache)

    def evaluate_all(rows: TrainingSet) -> list[Evaluation]:
        described = [_settings_of(replace(recipe, seed=first.seed), rows) for recipe in recipes]
        results = []
        for recipe, settings in zip(recipes, described, strict=True):
            runs = [
                _run(corpus, replace(recipe, seed=seed), rows, cv, settings, details and seed == first.seed)
                for seed in range(first.seed, first.seed + repeats)
            ]
            results.append(replace(runs[0], runs=tuple(run.runs[0] for run in runs)))
        return results

    with using_jobs(models[0].n_jobs):
        rows = training_set(data, labels, groups, skip_missing=first.skip_unreadable)
        for recipe in recipes if rows.recordings else ():
            warn_of_unused_settings(recipe.method)
        return on_readable(evaluate_all, rows, first.skip_unreadable)


def _settings_of(recipe: Recipe, data: TrainingSet) -> dict[str, Any]:
    """What a result records of its recipe. Bad settings are refused here."""
    plans = recipe.streams(data)
    extractor: Any = plans[0].extractor
    settings = {**recipe.method.settings(), "features": extractor.kind, **asdict(extractor), "seed": recipe.seed}
    if isinstance(network := plans[-1].extractor, Pretrained):
        settings["pretrained"] = network.network
    return settings


def _run(
    corpus: Corpus, recipe: Recipe, data: TrainingSet, cv: str | int, settings: dict[str, Any], details: bool
) -> Evaluation:
    folds = split(data, cv, recipe.seed)
    about = {"method": recipe.method.name, "settings": settings, "split": folds.description, "notes": folds.notes}
    if data.recordings:
        return evaluate_recordings(corpus, recipe, data, folds, about)
    return evaluate_clips(corpus, recipe, data, folds, about, details=details)
