import pytest

from kinelex.datasets import load_dataset
from kinelex.errors import DataError

EXPORTS = [
    "Arm\t\t1 000\t2 500\t1 500\twave\nLeg\t\t3 000\t4 000\t1 000\nTotal\t\t4 000\t6 500\t2 500\n",
    "Arm\t\t1000\t2500\t1500\twave\nLeg\tann\t3000\t4000\t1000\t\n",
    "Arm\t1.0\t2.5\twave\nLeg\t3.0\t4.0\t\n",
    "Arm\t7\t00:00:01.000\t1.0\t00:00:02.500\t2.5\t00:00:01.500\t1.5\twave\n"
    "Leg\t7\t00:00:03.000\t3.0\t00:00:04.000\t4.0\t00:00:01.000\t1.0\t\n",
    "Tier\tParticipant\tBegin Time - msec\tEnd Time - msec\tAnnotation\nArm\tann\t1000\t2500\twave\n"
    "Leg\tbob\t3000\t4000\t\n",
    '"#file:///C:/v/a.mp4 -- offset: 0"\n\nBegin Time - ss.msec\tEnd Time - ss.msec\tArm\tLeg\n'
    "1.0\t2.5\twave\t\n3.0\t4.0\t\tLeg\n",
]


@pytest.mark.parametrize("text", EXPORTS)
def test_tab_exports(put, bouts, text):
    put("a.mp4")
    dataset = load_dataset(put("a.txt", text))
    assert bouts(dataset) == [("a.mp4", 1, 2.5, "wave"), ("a.mp4", 3, 4, "Leg")]
    assert dataset.summary()["subjects"] == ["Arm", "Leg"]


def annotation(kind, attributes, value):
    return f"<ANNOTATION><{kind} {attributes}><ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></{kind}></ANNOTATION>"


def aligned(name, first, second, value):
    slots = f'ANNOTATION_ID="{name}" TIME_SLOT_REF1="{first}" TIME_SLOT_REF2="{second}"'
    return annotation("ALIGNABLE_ANNOTATION", slots, value)


def test_dependent_tiers_and_a_time_origin(put, bouts):
    put("my day.mp4")
    document = f"""<ANNOTATION_DOCUMENT><HEADER>
    <MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/v/sound.wav" MIME_TYPE="audio/x-wav"/>
    <MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/v/my%20day.mp4" TIME_ORIGIN="1000"/></HEADER><TIME_ORDER>
    <TIME_SLOT TIME_SLOT_ID="s" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="m"/>
    <TIME_SLOT TIME_SLOT_ID="e" TIME_VALUE="4000"/></TIME_ORDER>
    <TIER TIER_ID="Kind" PARENT_REF="Phase">{annotation("REF_ANNOTATION", 'ANNOTATION_REF="c"', "fast")}
    </TIER>
    <TIER TIER_ID="Phase" PARENT_REF="Act">{aligned("b", "s", "m", "up")}{aligned("c", "m", "e", "down")}
    </TIER>
    <TIER TIER_ID="Act">{aligned("a", "s", "e", "")}</TIER></ANNOTATION_DOCUMENT>"""
    dataset = load_dataset(put("x.eaf", document))
    assert [bout[1:] for bout in bouts(dataset)] == [(1, 3, "up"), (1, 5, "Act"), (3, 5, "down"), (3, 5, "fast")]
    assert bouts(load_dataset("x.eaf", subject="kind")) == [("my day.mp4", 3, 5, "fast")]


def test_entities_are_refused(put):
    with pytest.raises(DataError, match="DOCTYPE"):
        load_dataset(put("x.eaf", '<!DOCTYPE a [<!ENTITY b "c">]><ANNOTATION_DOCUMENT>&b;</ANNOTATION_DOCUMENT>'))
