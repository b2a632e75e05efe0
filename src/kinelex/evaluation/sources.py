"""Annotations and events, from files or from memory, as the recordings of one scorer or model each."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from kinelex._utils.tables import counted
from kinelex._utils.validation import as_names, require
from kinelex.datasets import Bout, Dataset, Recording, load_dataset
from kinelex.datasets.dataset import Subject
from kinelex.datasets.intervals import ALL_TIME, intersect, subtract, union
from kinelex.datasets.problems import listed
from kinelex.datasets.selection import split_at_commas
from kinelex.datasets.spelling import choose, commonest_spellings, fold
from kinelex.datasets.unseen import seen_bouts, unseen_time
from kinelex.errors import DataError, SettingError
from kinelex.types import Clip, Event, Events, Timeline, natural_key

_OF_TRAINING = (
    "left out of training and evaluation",
    "left out the untouched",
    "watched, with no bout",
    "subjects differ in [scored] time",
)


class Source(NamedTuple):
    """What one person scored, or one model found. `labels` are the behaviours that it is known to look for."""

    name: str
    recordings: tuple[Recording, ...]
    is_model: bool = False
    labels: tuple[str, ...] = ()


class Sources(NamedTuple):
    """`files` are all that the data names, videos too. `options` are those with which it was read."""

    sources: list[Source]
    files: tuple[str, ...]
    notes: list[str]
    options: dict[str, Any]


def labels_of(sources: Iterable[Source]) -> tuple[str, ...]:
    return tuple(sorted({label for source in sources for label in source.labels}, key=label_order))


def label_order(label: str) -> tuple[list[tuple[int, str]], str]:
    """The sort key that gives a behaviour its row, in every table and plot."""
    return natural_key(label), label


def as_timelines(data: Any) -> list[Timeline] | None:
    """What `detect` or `timelines` returned, or a list of such. None for anything else."""
    items = [data] if isinstance(data, Timeline | Events) else data
    if isinstance(items, list | tuple) and items and all(isinstance(item, Event) for item in items):
        # A plain list, such as a selection of events, does not say how far its video was read.
        end = max(event.end for event in items)
        return [Timeline(Clip("events"), tuple(items), (), 0.0, end, end, np.empty((0, 0)))]
    if not (isinstance(items, list | tuple) and items and all(isinstance(item, Timeline | Events) for item in items)):
        return None
    return [item.timeline if isinstance(item, Events) else item for item in items]


def read_sources(data: Sequence[Any], options: dict[str, Any]) -> Sources:
    """A source for each scorer and model in each of the `data`, with one spelling for each behaviour."""
    if unknown := options.keys() - list(signature(load_dataset).parameters)[1:]:
        raise SettingError(f"there is no option {min(unknown)!r}; the options are those of load_dataset")
    options = options | {"labels": as_names("labels", options.get("labels"))}
    options = {name: value for name, value in options.items() if value and name != "accept_proposals"}
    require(isinstance(options.get("scorer", ""), str), "scorer is one name")
    # One side may lack a label or a scorer that another has, so these two are chosen here.
    reading = {name: value for name, value in options.items() if name not in ("labels", "scorer")}
    sources: list[Source] = []
    files: list[str] = []
    notes: list[str] = []
    scorers: list[str] = []
    for item, name in zip(data, _names(data), strict=True):
        if timelines := as_timelines(item):
            notes += _notes_on_timelines(name, timelines, reading)
            sources.append(_of_timelines(name, timelines))
            continue
        if isinstance(item, Dataset) and reading:
            notes.append(f"{', '.join(reading)} had no effect on {name}, a Dataset; give options to load_dataset")
        whole = _dataset(item, name, reading)
        files += [*whole.files, *(clip.name for clip in whole.clips)]
        scorers += whole.scorers
        for scorer, part in _by_scorer(item, name, whole, reading, options.get("scorer")):
            sources += _of_person(scorer, name, part, notes)
        if whole.detected:
            sources.append(Source(name, whole.detected, is_model=True))
    if options.get("scorer"):
        choose([options["scorer"]], scorers, "scorer")
    sources = _with_labels(_told_apart(sources), options.get("labels", ()))
    for source in sources:
        if unlike := sum("unlike" in dict(subject.details) for each in source.recordings for subject in each.subjects):
            notes.append(f"{source.name} has events of {counted(unlike, 'recording')} unlike the model's training data")
    given = {name: _plain(value) for name, value in options.items() if name not in ("videos", "views")}
    return Sources(sources, tuple(files), list(dict.fromkeys(notes)), given)


def _plain(option: Any) -> Any:
    return option if isinstance(option, int | float | list | dict) else str(option)


def _names(data: Sequence[Any]) -> list[str]:
    """Files' own names, with their folder where those are equal. Data in memory has a letter or number."""
    paths = [Path(item).absolute() if isinstance(item, str | os.PathLike) else None for item in data]
    names = []
    for number, path in enumerate(paths):
        if path is None:
            names.append("model" if as_timelines(data[number]) else f"data {number + 1}")
        elif any(other and other != path and other.name == path.name for other in paths):
            names.append(f"{path.parent.name}/{path.name}")
        else:
            names.append(path.name)
    return names


def _dataset(item: Any, name: str, reading: dict[str, Any]) -> Dataset:
    is_readable = isinstance(item, Dataset | str | os.PathLike) or hasattr(item, "columns")
    kinds = "a path, a DataFrame, a Dataset, or what detect or timelines returned"
    require(is_readable, f"annotations or events are {kinds}; got {type(item).__name__}")
    dataset = item if isinstance(item, Dataset) else load_dataset(item, **reading)
    if not dataset.recordings:
        raise DataError(f"{name} labels whole clips; this needs bouts, with a start and an end")
    if dataset.in_frame_numbers:
        raise DataError(
            f"{dataset.in_frame_numbers[0]} counts frames, and nothing says how long one lasts; "
            "give the rate with --fps (fps=), or the videos' folder with --videos (videos=)"
        )
    return dataset


def _by_scorer(
    item: Any, name: str, whole: Dataset, reading: dict[str, Any], wanted: str | None
) -> list[tuple[str, Dataset]]:
    named = [scorer for scorer in whole.scorers if scorer]
    kept = [scorer for scorer in named if not wanted or fold(scorer) == fold(wanted)]
    if named and not kept and "" not in whole.scorers:
        return []
    if len(named) < 2:
        return [(named[0] if named else "", whole)]
    if isinstance(item, Dataset):
        if wanted or whole.objections:
            raise DataError(
                f"{name} is a Dataset, in which the scorers {listed(named)} are merged; "
                "give its path instead, or load one of them with load_dataset(..., scorer=NAME)"
            )
        return [("", whole)]
    if "" in whole.scorers and not wanted:  # each scorer would get those bouts, and agree on them
        raise DataError(f"{name} names several scorers, but some bouts have none; give every bout its scorer")
    return [(scorer, load_dataset(item, **reading, scorer=scorer)) for scorer in sorted(kept, key=natural_key)]


def _of_person(scorer: str, name: str, dataset: Dataset, notes: list[str]) -> list[Source]:
    notes += [note for note in dataset.notes if not any(words in note for words in _OF_TRAINING)]
    accepted = {(each.clip.title, each.bouts) for each in dataset.detected if each.proposal}
    recordings = [r for r in dataset.reviewed().recordings if not (r.bouts and (r.clip.title, r.bouts) in accepted)]
    if not recordings:
        return []
    dataset.check_watched()
    if any(not each.proposal for each in dataset.detected):
        notes.append(
            f"{name} holds events that a person has reviewed; they count as the person's, but began as a model's"
        )
    return [Source(scorer or name, tuple(recordings))]


def _notes_on_timelines(name: str, timelines: Sequence[Timeline], reading: dict[str, Any]) -> Iterator[str]:
    if not timelines[0].labels:
        yield "a plain list of events does not say how long its video is, so it ends with its last event"
    if broken := [line.clip.title for line in timelines if line.error]:
        yield f"{listed(broken, most=5)} could not be read to the end; only the time that was read counts"
    if "subject" in reading:
        yield f"subject had no effect on {name}; give only that subject's timelines"


def _of_timelines(name: str, timelines: Sequence[Timeline]) -> Source:
    recordings = []
    for line in timelines:
        # A plain list may hold the events of several views.
        bouts = tuple(Bout(e.start, e.end, e.label, None if line.clip.subject else e.subject) for e in line.events)
        whole = (Subject("", (("unlike", line.unlike),)),) if line.unlike else ()
        seen = subtract(ALL_TIME, unseen_time(line))
        known = intersect([(line.start, line.end)], seen)
        recordings.append(Recording(line.clip, seen_bouts(bouts, seen), known, proposal=True, subjects=whole))
    return Source(name, tuple(recordings), True, tuple(label for line in timelines for label in line.labels))


def _told_apart(sources: list[Source]) -> list[Source]:
    of_models = {source.name for source in sources if source.is_model}
    sources = [s._replace(name=f"{s.name} (person)") if s.name in of_models and not s.is_model else s for s in sources]
    names = [source.name for source in sources]
    return [
        source._replace(name=f"{name} #{names[: number + 1].count(name)}") if names.count(name) > 1 else source
        for number, (name, source) in enumerate(zip(names, sources, strict=True))
    ]


def _with_labels(sources: list[Source], wanted: Iterable[str]) -> list[Source]:
    """In the commonest spellings. The time of the behaviours that are not `wanted` becomes background."""
    used = [[*source.labels, *(bout.label for r in source.recordings for bout in r.bouts)] for source in sources]
    spellings = commonest_spellings(label for labels in used for label in labels)
    names = {label: {label, label.partition(" (")[0]} for label in spellings}  # with its modifier, and without
    present = {name for own in names.values() for name in own}
    chosen = choose(split_at_commas(wanted, present), present, "label")
    kept = {label: spellings[label] for label, own in names.items() if not chosen or chosen & set(map(fold, own))}

    def relabelled(recording: Recording) -> Recording:
        bouts = tuple(replace(bout, label=kept[bout.label]) for bout in recording.bouts if bout.label in kept)
        dropped = ((bout.start, bout.end) for bout in recording.bouts if bout.label not in kept)
        return replace(recording, bouts=bouts, scored=union(recording.scored, dropped))

    return [
        source._replace(
            recordings=tuple(map(relabelled, source.recordings)),
            labels=tuple(dict.fromkeys(kept[label] for label in labels if label in kept)),
        )
        for source, labels in zip(sources, used, strict=True)
    ]
