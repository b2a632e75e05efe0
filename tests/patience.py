"""Limits for live sources under which a busy machine causes neither a drop, nor lost time, nor falling behind."""

PATIENCE = 120  # seconds
PATIENT_LIMITS = {
    "connecting._TIMEOUT": 2.0 * PATIENCE,
    "connecting._SEGMENT_TIMEOUT": 2.0 * PATIENCE,
    "pacing._TOLERANCE": 1e6,
    "pacing._SEGMENT_TOLERANCE": 1e6,
    "pacing._STEADY": 1e6,
    "pacing._SETTLING": 0.05,
    "stream._MOST_OWED": 1e6,
    "live._MOST_LATE": 1e6,
    "live._BACKLOG": 1000,
}
BE_PATIENT = "\n".join(  # the same, as Python for another process
    f"import kinelex.video.{name.split('.')[0]}; kinelex.video.{name} = {value}"
    for name, value in PATIENT_LIMITS.items()
)
