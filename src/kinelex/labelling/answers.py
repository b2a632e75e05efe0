"""What the page asks, answered by the labeller in values that JSON can hold."""

from dataclasses import asdict, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from kinelex._utils.validation import require
from kinelex.datasets.intervals import intersect, subtract
from kinelex.errors import KinelexError, SettingError
from kinelex.labelling.accuracy import FEWEST_CHECKS
from kinelex.labelling.background import Background
from kinelex.labelling.guessing import GivenGuesser, guessed_bouts, probability_curves
from kinelex.labelling.labeller import Labeller
from kinelex.labelling.marks import UNSURE
from kinelex.labelling.media import playing_rate
from kinelex.labelling.views import OpenView
from kinelex.subjects.regions import grid_cells, parse_grid
from kinelex.types import Clip, Crop

Record = dict[str, Any]

_CURVE_POINTS = 1200
_MOST_SUGGESTIONS = 24


class Answers:
    """Each public method answers the request of its name."""

    def __init__(self, labeller: Labeller, background: Background) -> None:
        self._labeller, self._background = labeller, background

    def _clip(self, stretch: Record) -> Clip:
        return replace(view_by_id(self._labeller, stretch["view"]).clip, start=stretch["start"], end=stretch["end"])

    def state(self, _: Record) -> Record:
        labeller, problem = self._labeller, None
        try:
            labeller.store.refresh()
        except KinelexError as error:
            problem = str(error)
        library, guesser = labeller.library, labeller.guesser
        activity, share = library.progress
        return {
            "table": labeller.path.name,
            "problem": problem,
            "notices": self._background.notices,
            "behaviours": [{"name": name, **own._asdict()} for name, own in labeller.tallies().items()],
            "scored": {view.id: labeller.scored_seconds(view) for view in labeller.views},
            "regions": [{"name": name, "crop": crop} for name, crop in labeller.regions.items()],
            "takesRegions": labeller.takes_regions,
            "encoding": None if library.is_complete else {"activity": activity, "share": share},
            "failure": self._background.failure,
            "model": guesser and ("given" if isinstance(guesser, GivenGuesser) else "own"),
            "fitting": library.encoder is not None and not labeller.is_fitted_on_all,
            "fits": labeller.fits,
            "marks": labeller.store.version,
        }

    def views(self, _: Record) -> list[Record]:
        views = self._labeller.views
        paths = [Path(view.clip.name).absolute() for view in views]
        folders = zip(*(path.parent.parts for path in paths), strict=False)
        shared = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
        return [
            {
                "id": view.id,
                "video": "/".join(path.parts[shared:]),
                "subject": view.key.subject or view.key.crop,
                "start": view.start,
                "end": view.end,
                "fps": view.fps,
                "playingRate": playing_rate(view),
                "width": view.info.width,
                "height": view.info.height,
            }
            for view, path in zip(views, paths, strict=True)
        ]

    def suggest(self, request: Record) -> list[Record]:
        labeller, like = self._labeller, request.get("like")
        count = min(request["count"], _MOST_SUGGESTIONS)
        avoid = [self._clip(stretch) for stretch in request["avoid"]]
        if request.get("onlyChecks"):
            clips = labeller.checks(count, avoid=avoid)
        else:
            clips = labeller.suggest(count, like=like, checks=True, avoid=avoid, wait=False)
        records = []
        for clip, is_check in zip(clips, labeller.are_checks([*avoid, *clips])[len(avoid) :], strict=True):
            record: Record = {"view": labeller.stretch(clip).view.id, "start": clip.start, "end": clip.end}
            if like:
                record["core"] = labeller.likeliest(clip, like)
            else:
                record |= {"check": is_check, "guess": None if is_check else labeller.guess(clip, wait=False)}
            records.append(record)
        return records

    def timeline(self, request: Record) -> Record:
        """The marks of a whole view, and the model's opinion of the part that is asked for."""
        stretch = self._labeller.stretch(self._clip(request))
        view, guesser = stretch.view, self._labeller.guesser
        marks, footage = self._labeller.store.marks(view.key), [(view.start, view.end)]
        guessed = guesser and guessed_bouts(guesser, stretch)
        start, step, curves = probability_curves(guesser, stretch, _CURVE_POINTS) if guesser else (0.0, 1.0, {})
        return {
            "bouts": marks.within(view.start, view.end).bouts,
            "unknown": subtract(footage, marks.known),
            "unsure": intersect(footage, subtract(marks.of(UNSURE), marks.known)),
            "proposals": marks.where_unknown(guessed or ()),
            "curves": {"start": start, "step": step, "values": list(curves.items())},
        }

    def edit(self, request: Record) -> Record:
        return {"edit": self._edit(request)}

    def _edit(self, request: Record) -> int | None:
        labeller = self._labeller
        match request["kind"]:
            case "mark":  # so that a page which is out of date, as in a second tab, overwrites nothing
                return labeller.mark(self._clip(request), request["bouts"], replace=False)
            case "skip":
                return labeller.skip(self._clip(request))
            case "forget":
                return labeller.forget(self._clip(request))
            case "bout":
                clip = view_by_id(labeller, request["view"]).clip
                if request.get("bout") is None:
                    return labeller.remove_bout(clip, request["old"])
                return labeller.add_bout(clip, request["bout"], instead_of=request.get("old"))
            case "sort":
                candidates = [(self._clip(own), own["shown"]) for own in request["candidates"]]
                return labeller.sort(request["label"], candidates)
            case "undo":
                labeller.undo(int(request["edit"]))
                return None
        raise SettingError(f"there is no edit {request['kind']!r}")

    def behaviours(self, request: Record) -> Record:
        if request.get("old") is None:
            self._labeller.add_behaviours(request["names"])
        elif request["names"]:
            self._labeller.rename(request["old"], request["names"][0])
        else:
            self._labeller.remove_behaviour(request["old"])
        return {}

    def regions(self, request: Record) -> Record:
        regions = {str(own["name"]): Crop(*map(int, own["crop"])) for own in request["regions"]}
        require(len(regions) == len(request["regions"]), "two regions have the same name")
        self._labeller.set_regions(regions)
        return {}

    def grid(self, request: Record) -> list[Record]:
        picture = view_by_id(self._labeller, request["view"]).info
        area = Crop(*request.get("within") or (0, 0, picture.width, picture.height))
        cells = grid_cells(*parse_grid((request["rows"], request["columns"])))
        return [{"name": name, "crop": cell.of(area)} for name, cell in cells.items()]

    def accuracy(self, _: Record) -> Record:
        is_current = self._background.ask_for_accuracy()
        result = self._background.accuracy
        record = asdict(result) if result else None
        if record:  # as pairs, since JavaScript would reorder names that are numbers
            record["behaviours"] = list(record["behaviours"].items())
        return {"current": is_current, "result": record, "fewest": FEWEST_CHECKS}

    def finish(self, _: Record) -> Record:
        paths = self._labeller.finish()
        return {"model": str(paths.model), "events": str(paths.events), "labels": str(self._labeller.path)}


def view_by_id(labeller: Labeller, name: str) -> OpenView:
    for view in labeller.views:
        if view.id == name:
            return view
    raise SettingError("this video or region is no longer open; load the page again")
