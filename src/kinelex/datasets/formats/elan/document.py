"""ELAN's .eaf documents."""

import datetime
import itertools
import mimetypes
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from kinelex.datasets.dataset import SCORED
from kinelex.datasets.intervals import Interval
from kinelex.datasets.listings import Listing, Mark, ReadContext, tier_mark
from kinelex.datasets.problems import Problems, quoted
from kinelex.datasets.stamps import ProposalStamp, milliseconds
from kinelex.datasets.tables.times import parse_time
from kinelex.datasets.text import check_xml, read_text
from kinelex.datasets.writing import doubts, escape_bytes, lanes, link, recording_facts, write_text
from kinelex.errors import DataError
from kinelex.types import Event, Timeline
from kinelex.video.kinds import VIDEO_SUFFIXES

_AUTHOR = "kinelex"
_DETAIL = "kinelex.detail."
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def read(file: Path, context: ReadContext) -> list[Listing]:
    text = read_text(file)
    check_xml(file, text)
    try:
        document = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise DataError(f"{file} is not a whole ELAN document: {error}") from error
    if document.tag != "ANNOTATION_DOCUMENT":
        raise DataError(f"{file} is XML, but not an ELAN document")
    listing = Listing(file, str(file))
    with Problems() as problems, problems.at(str(file)):
        video = _video(document)
        listing.names = tuple(filter(None, map(video.get, ("RELATIVE_MEDIA_URL", "MEDIA_URL"))))
        properties = {item.get("NAME"): item.text or "" for item in document.iterfind("HEADER/PROPERTY")}
        listing.set_view(properties.get("kinelex.crop", ""), properties.get("kinelex.fps", ""))
        listing.stamp = ProposalStamp.parse(properties.get("kinelex.proposal", ""))
        details = {name: value for name, value in properties.items() if name and name.startswith(_DETAIL)}
        listing.details = [(name.removeprefix(_DETAIL), value) for name, value in details.items()]
        listing.details.append(("unlike", properties.get("kinelex.unlike", "")))
        listing.marks = list(_marks(document, parse_time(video.get("TIME_ORIGIN") or "0", "ms"), file))
    if lost := len(document.findall("TIER/ANNOTATION")) - len(listing.marks):
        context.notes.append(f"{file}: skipped {lost} annotations that are not aligned to a time")
    if subject := properties.get("kinelex.subject", "").strip():
        listing.subject = subject
        listing.marks = [_of_subject(mark, subject) for mark in listing.marks]
    elif document.get("AUTHOR") == _AUTHOR:
        listing.marks = _tell_detected(document, listing.marks)
    return [listing]


def _of_subject(mark: Mark, subject: str) -> Mark:
    """All the tiers of a subject's document are that subject's, and their names begin with its own."""
    if mark.label == SCORED:
        return mark
    return mark._replace(subject=subject, label=mark.label.removeprefix(f"{subject}: "))


def _tell_detected(document: Element, marks: list[Mark]) -> list[Mark]:
    """For a document with no stamp. `detect` numbers annotations in order, and gives each its tier's name."""
    numbers = [item.get("ANNOTATION_ID") for item in document.iterfind("TIER/ANNOTATION/*")]
    last_used = document.findtext("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']", "")
    in_order = numbers == [f"a{number}" for number in range(1, len(numbers) + 1)]
    intact = in_order and last_used.strip() == str(len(numbers))
    return [mark._replace(detected=intact and mark.subject.startswith(mark.label)) for mark in marks]


def _video(document: Element) -> dict[str, str]:
    """The attributes of the first linked file that is not sound alone."""
    for media in document.iterfind("HEADER/MEDIA_DESCRIPTOR"):
        suffix = PureWindowsPath(media.get("MEDIA_URL", "")).suffix.lower()
        is_sound = media.get("MIME_TYPE", "").startswith("audio") or suffix == ".wav"
        if not is_sound or suffix in VIDEO_SUFFIXES - {".ogg"}:  # which may be either
            return media.attrib
    return {}


def _marks(document: Element, origin_time: float, file: Path) -> Iterator[Mark]:
    slots = {
        slot.get("TIME_SLOT_ID"): parse_time(slot.attrib["TIME_VALUE"], "ms") + origin_time
        for slot in document.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
    }
    spans: dict[str | None, Interval] = {}
    for tier in _parents_first(document.findall("TIER")):
        name = tier.get("TIER_ID", "")
        for annotation, span in [*_aligned(tier, slots), *_referring(tier, spans)]:
            spans[annotation.get("ANNOTATION_ID")] = span
            value = annotation.findtext("ANNOTATION_VALUE", "")
            origin = f"{file}, tier {quoted(name)}, annotation {annotation.get('ANNOTATION_ID')}"
            yield tier_mark(*span, value, name, origin)


def _parents_first(tiers: list[Element]) -> list[Element]:
    children = defaultdict(list)
    for tier in tiers:
        children[tier.get("PARENT_REF") or None].append(tier)
    ordered = children.pop(None, [])
    for tier in ordered:
        ordered += children.pop(tier.get("TIER_ID"), [])
    return ordered + [orphan for orphans in children.values() for orphan in orphans]


def _divide(span: Interval, count: int) -> list[float]:
    return [span[0] + (span[1] - span[0]) * step / count for step in range(count + 1)]


def _aligned(tier: Element, slots: dict[str | None, float]) -> Iterator[tuple[Element, Interval]]:
    """Annotations with time slots. Slots without a time are spread evenly, as ELAN shows them."""
    annotations = tier.findall("ANNOTATION/ALIGNABLE_ANNOTATION")
    ends = [(item.get("TIME_SLOT_REF1"), item.get("TIME_SLOT_REF2")) for item in annotations]
    following = dict(ends)
    for first, second in ends:
        chain = [first, second]
        if first in slots and second not in slots:
            while chain[-1] not in slots and chain[-1] in following:
                chain.append(following.pop(chain[-1]))
            if chain[-1] in slots:
                slots.update(zip(chain, _divide((slots[first], slots[chain[-1]]), len(chain) - 1), strict=True))
    for annotation, (first, second) in zip(annotations, ends, strict=True):
        if first in slots and second in slots:
            yield annotation, (slots[first], slots[second])


def _referring(tier: Element, spans: dict[str | None, Interval]) -> Iterator[tuple[Element, Interval]]:
    """Annotations that take their parent's time, in equal parts if there are several."""
    siblings = defaultdict(list)
    for annotation in tier.iterfind("ANNOTATION/REF_ANNOTATION"):
        siblings[annotation.get("ANNOTATION_REF")].append(annotation)
    for parent, annotations in siblings.items():
        if parent in spans:
            parts = itertools.pairwise(_divide(spans[parent], len(annotations)))
            yield from zip(annotations, parts, strict=True)


def write(path: Path, timelines: Sequence[Timeline]) -> None:
    """Write one recording, with a tier for each behaviour and an empty one for marking scored time."""
    (timeline,) = timelines
    now = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
    document = Element("ANNOTATION_DOCUMENT", AUTHOR=_AUTHOR, DATE=now, FORMAT="3.0", VERSION="3.0")
    document.set("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance")
    document.set("xsi:noNamespaceSchemaLocation", "http://www.mpi.nl/tools/elan/EAFv3.0.xsd")
    document.append(_header(path, timeline))
    time_order = SubElement(document, "TIME_ORDER")
    edges = []
    numbers = itertools.count(1)
    for name, events in _tiers(timeline).items():
        tier = SubElement(document, "TIER", LINGUISTIC_TYPE_REF="behaviour", TIER_ID=name)
        if (subject := timeline.clip.subject) and name != SCORED:
            tier.attrib.update(TIER_ID=f"{subject}: {name}", PARTICIPANT=subject)
        for event in events:
            wrapper = SubElement(tier, "ANNOTATION")
            annotation = SubElement(wrapper, "ALIGNABLE_ANNOTATION", ANNOTATION_ID=f"a{next(numbers)}")
            SubElement(annotation, "ANNOTATION_VALUE").text = event.label
            edges += [(event.start, "TIME_SLOT_REF1", annotation), (event.end, "TIME_SLOT_REF2", annotation)]
    for number, (time, side, annotation) in enumerate(sorted(edges, key=lambda edge: edge[0]), 1):
        SubElement(time_order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(milliseconds(time)))
        annotation.set(side, f"ts{number}")
    kind = {"GRAPHIC_REFERENCES": "false", "LINGUISTIC_TYPE_ID": "behaviour", "TIME_ALIGNABLE": "true"}
    SubElement(document, "LINGUISTIC_TYPE", kind)
    ElementTree.indent(document, "    ")
    markup = _NOT_XML.sub("\ufffd", ElementTree.tostring(document, encoding="unicode"))
    write_text(path, ['<?xml version="1.0" encoding="UTF-8"?>\n', markup, "\n"])


def _tiers(timeline: Timeline) -> dict[str, list[Event]]:
    """Events by tier. A tier's annotations cannot overlap, so a behaviour may need more, as in `walk 2`."""
    by_label = lanes(timeline)
    tiers: dict[str, list[Event]] = {}
    for label, its_lanes in by_label.items():
        tiers[label] = its_lanes[0]
        names = (f"{label} {number}" for number in itertools.count(2))
        for events in its_lanes[1:]:
            tiers[next(name for name in names if name not in by_label)] = events
    tiers.setdefault(SCORED, [])
    return tiers


def _address(video: Path) -> str:
    """As ELAN spells it, with no escapes. A network drive keeps its letter, since reading never asks for a share."""
    path = video.resolve()
    if path.drive.startswith("\\"):
        path = video.absolute()
    text = escape_bytes(path.as_posix())
    return f"file:{text}" if text.startswith("//") else f"file:///{text.lstrip('/')}"


def _header(path: Path, timeline: Timeline) -> Element:
    header = Element("HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if (video := timeline.clip.path) is not None:
        kind = mimetypes.guess_type(video)[0]
        media = SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=video)
        media.set("MIME_TYPE", kind if kind in ("video/mp4", "video/mpeg", "video/quicktime") else "video/*")
        if Path(video).exists():
            relative = link(timeline.clip, path)
            media.set("MEDIA_URL", _address(Path(video)))
            if not Path(relative).is_absolute():  # no relative path leads to another drive
                media.set("RELATIVE_MEDIA_URL", relative if relative.startswith("../") else f"./{relative}")
    properties = {f"kinelex.{name}": value for name, value in recording_facts(timeline).items()}
    properties |= {f"{_DETAIL}{heading}": value for heading, value in timeline.clip.details}
    if uncertain := [
        f"{event.start:g} to {event.end:g} s: {doubts(event)}" for event in timeline.events if doubts(event)
    ]:
        properties["kinelex.doubts"] = "; ".join(uncertain)
    if unlike := timeline.unlike:
        properties["kinelex.unlike"] = unlike
    for name, value in (properties | {"lastUsedAnnotationId": str(len(timeline.events))}).items():
        SubElement(header, "PROPERTY", NAME=name).text = value
    return header
