"""Names for times and durations: exact, and the same whatever unit they are stored in."""

from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np

from rocwise._arrays import Array

_COARSE_TO_FINE = "D", "h", "m", "s", "ms", "us", "ns"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
#: Seconds from the epoch at which Python's `datetime` has room for any offset.
_IN_PYTHON = -6 * 10**10, 25 * 10**10


def time_names(times: Array) -> list[str]:
    """Of NumPy datetimes or timedeltas: '2024-01-07', '2024-01-07T09:30' or '36 hours'."""
    if times.dtype.kind == "M":
        return np.datetime_as_string(times, "auto").tolist()
    return [_duration_name(duration) for duration in times]


def _duration_name(duration: np.timedelta64) -> str:
    if np.datetime_data(duration.dtype)[0] in _COARSE_TO_FINE:
        for unit in _COARSE_TO_FINE:
            if (rounded := duration.astype(f"m8[{unit}]")) == duration:
                return str(rounded)
    return str(duration)


def zoned_names(zone: tzinfo, in_utc: Array) -> list[str]:
    """The local times with their offsets: '2024-01-07T09:30 +0530'."""
    seconds = in_utc.astype("M8[s]").astype(np.int64).clip(*_IN_PYTHON).tolist()
    local = [(_EPOCH + timedelta(seconds=second)).astimezone(zone) for second in seconds]
    offsets = np.array([moment.utcoffset() for moment in local], "m8[s]")
    names = time_names(in_utc + offsets)
    return [f"{name} {moment:%z}" for name, moment in zip(names, local, strict=True)]


def clock_names(since_midnight: Array) -> list[str]:
    """Of times of day, given as NumPy timedeltas: '09:30:00' or '09:30:00.25'."""
    stamps = np.datetime_as_string(np.datetime64(0, "ns") + since_midnight).tolist()
    return [stamp.partition("T")[2].rstrip("0").rstrip(".") for stamp in stamps]
