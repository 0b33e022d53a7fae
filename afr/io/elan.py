"""ELAN's annotation files.

rustling reads their tiers. Ours are added to the XML itself, so that nothing of the user's document is lost.
"""

import mimetypes
import os
import re
from collections.abc import Iterator, Sequence
from itertools import count, groupby
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from rustling.elan import ELAN

from afr.errors import InputError
from afr.io.annotation import UNNAMED_TIER, Annotation, may_be_speech, others_with_text, transcript_tiers, turns_of
from afr.io.text import read_text
from afr.io.textgrid import Tier
from afr.records import Interval

_TYPE = "afr"
_EMPTY = """<ANNOTATION_DOCUMENT AUTHOR="" DATE="1970-01-01T00:00:00Z" FORMAT="3.0" VERSION="3.0"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd">
<HEADER MEDIA_FILE="" TIME_UNITS="milliseconds"/><TIME_ORDER/></ANNOTATION_DOCUMENT>"""
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def read_elan(path: Path, recording: Path | None, chosen: Sequence[str] = ()) -> Annotation:
    """A speaker is a top tier, or its first child with text if it has only numbers. Times become the recording's."""
    text = read_text(path).lstrip()
    try:
        origin = _time_origin(ElementTree.fromstring(text), recording)
        [theirs] = ELAN.from_strs([text], parallel=False).tiers()
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{path}: not a whole ELAN file ({error}); open it in ELAN and save it again") from None
    tiers = {name: Tier(name, list(_intervals(tier.annotations, origin))) for name, tier in theirs.items()}

    def with_text(name: str) -> str:
        is_numbered = all(re.fullmatch(r"\S*\d", item.label) for item in tiers[name].items)
        children = (child for child in theirs[name].child_ids or () if may_be_speech(tiers[child]))
        return name if may_be_speech(tiers[name]) and not is_numbered else next(children, name)

    tops = {with_text(name): tier for name, tier in theirs.items() if not tier.parent_id}
    who = {name: (tier.participant or tops.get(name, tier).participant).strip() for name, tier in theirs.items()}
    people = {one.strip().casefold() for one in chosen} - {name.strip().casefold() for name in tiers}
    chosen = [*chosen, *(name for name in tops if who[name].casefold() in people and may_be_speech(tiers[name]))]
    spoken = transcript_tiers([tiers[name] for name in (tiers if chosen else tops)], chosen, path)
    turns = turns_of(spoken, [who[one.name] for one in spoken])
    return Annotation(list(tiers.values()), turns, path, others_with_text(tiers.values(), spoken))


def _time_origin(document: Element, recording: Path | None) -> int:
    """Return the millisecond of the recording at which the annotations' clock starts."""
    media = document.findall("HEADER/MEDIA_DESCRIPTOR")
    own = [one for one in media if recording and Path(unquote(one.get("MEDIA_URL", ""))).name == recording.name]
    sounds = [one for one in media if one.get("MIME_TYPE", "").startswith("audio")]
    return next((int(one.get("TIME_ORIGIN", 0)) for one in own or sounds or media), 0)


def _intervals(annotations: Sequence[Any], origin: int) -> Iterator[Interval]:
    """Yield those with text. Parts that have no times of their own share their parent's evenly, as ELAN shows them."""
    timed, start = [], None
    for one in annotations:
        start = start if one.start_time is None else one.start_time
        timed.append((start, one))
    for start, group in groupby(timed, lambda pair: pair[0]):
        parts = [one for _, one in group]
        if start is not None and (end := parts[-1].end_time) is not None:
            edges = [(origin + start + (end - start) * n // len(parts)) / 1000 for n in range(len(parts) + 1)]
            yield from (Interval(edges[n], edges[n + 1], one.value) for n, one in enumerate(parts) if one.value.strip())


def write_elan(path: Path, tiers: Sequence[Tier], recording: Path | None, base: Path | None = None) -> None:
    """Write tiers, after all that the file `base` holds. A point becomes an annotation of 1 ms."""
    document = ElementTree.fromstring(read_text(base).lstrip() if base else _EMPTY)
    origin = _time_origin(document, recording)
    header, time_order = (document.findall(tag)[0] for tag in ("HEADER", "TIME_ORDER"))
    if recording and header.find("MEDIA_DESCRIPTOR") is None:
        header.insert(0, _media_descriptor(recording, path.parent))
    elif base:
        _relink(header, base.parent, path.parent)
    ids = (one.get("ANNOTATION_ID") or one.get("TIME_SLOT_ID") or "" for one in document.iter())
    numbers = count(1 + max(int(re.sub(r"\D", "", name) or 0) for name in ids))

    def slot(time: int) -> str:
        name = f"ts{next(numbers)}"
        SubElement(time_order, "TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(time))
        return name

    added, taken = [], {one.get("TIER_ID") for one in document.findall("TIER")}
    for tier in tiers:
        usual = _NOT_XML.sub("", tier.name).strip() or UNNAMED_TIER  # Unlike Praat, ELAN needs a name for each.
        taken.add(name := next(own for n in count(1) if (own := f"{usual} ({n})" if n > 1 else usual) not in taken))
        added.append(Element("TIER", LINGUISTIC_TYPE_REF=_TYPE, TIER_ID=name))
        end = 0
        for item in tier.items:
            start = max(round(1000 * item.start) - origin, end)
            end = max(round(1000 * item.end) - origin, start + 1)
            one = SubElement(SubElement(added[-1], "ANNOTATION"), "ALIGNABLE_ANNOTATION")
            one.attrib.update(ANNOTATION_ID=f"a{next(numbers)}", TIME_SLOT_REF1=slot(start), TIME_SLOT_REF2=slot(end))
            SubElement(one, "ANNOTATION_VALUE").text = _NOT_XML.sub("", item.label)
    if document.find(f"LINGUISTIC_TYPE[@LINGUISTIC_TYPE_ID='{_TYPE}']") is None:
        added.append(Element("LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=_TYPE, TIME_ALIGNABLE="true"))
    after = 1 + max(place for place, one in enumerate(document) if one.tag in ("TIME_ORDER", "TIER"))
    document[after:after] = added
    for last_used in header.findall("PROPERTY[@NAME='lastUsedAnnotationId']"):
        last_used.text = str(next(numbers))
    ElementTree.indent(document)
    ElementTree.ElementTree(document).write(path, "UTF-8", xml_declaration=True)


def _relative_url(file: Path, folder: Path) -> str:
    return _NOT_XML.sub("", "./" + Path(os.path.relpath(file, folder)).as_posix()).replace("./../", "../", 1)


def _media_descriptor(recording: Path, folder: Path) -> Element:
    kind = mimetypes.guess_type(recording)[0] or "audio/*"
    relative = _relative_url(recording, folder)
    return Element(
        "MEDIA_DESCRIPTOR", MEDIA_URL=recording.absolute().as_uri(), MIME_TYPE=kind, RELATIVE_MEDIA_URL=relative
    )


def _relink(header: Element, old_folder: Path, new_folder: Path) -> None:
    for media in header.findall("MEDIA_DESCRIPTOR[@RELATIVE_MEDIA_URL]"):
        media.set("RELATIVE_MEDIA_URL", _relative_url(old_folder / media.attrib["RELATIVE_MEDIA_URL"], new_folder))
