"""The times of a live source's packets, on a simulated clock."""

from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinelex.video.pacing import Delivery, Pacer
from kinelex.video.receiver import Received

FRAME, DATE = 0.04, 1.8e9


class Network:
    """Packets, each given as the time at which it was filmed, its timestamp and its arrival."""

    def __init__(self, packets):
        self._packets, self._now = deque(packets), packets[0][2]

    def take(self, patience):
        if not self._packets or self._packets[0][2] > self._now + patience:
            self._now += patience
            return None
        filmed, stamp, self._now = self._packets.popleft()
        return Received((filmed, stamp), 1000, DATE + self._now)


def placed(pacer, packets, delivery=Delivery.STREAM):
    """For each packet, when it was filmed and the time that it gets."""
    pacer.connect(FRAME, delivery)
    found = pacer.place(Network(packets), lambda received: received.packet[1], lambda: 1e9)
    return np.array([(each.received.packet[0], each.time) for each in found]).T


def frames(start, end):
    return (np.arange(round(start / FRAME), round(end / FRAME)) * FRAME).tolist()


KINDS = ("lost", "frozen", "held", "reset", "clock set", "reconnected", "replayed")


@given(st.lists(st.tuples(st.sampled_from(KINDS), st.integers(1, 500)), max_size=10), st.integers(0, 9))
def test_times_keep_to_the_clock_through_any_stalls(stalls, seed):
    connections, now, offset = [[(t, t + 77, max(t, 1.0)) for t in frames(0, 5)]], 5.0, 77.0
    for kind, count in stalls:
        seconds = count * FRAME
        back = now + seconds
        offset += {"frozen": -seconds, "reset": -1000, "clock set": 60, "reconnected": -now}.get(kind, 0)
        if kind in ("reconnected", "replayed"):
            connections.append([])
        first = {"held": now, "replayed": back - 2}.get(kind, back)  # a server may begin with its last key frame
        connections[-1] += [(t, t + offset, max(t, back)) for t in frames(first, back + 4)]
        now = back + 4
    pacer, jitter = Pacer(), np.random.default_rng(seed)
    for packets in connections:
        filmed, stamps, arrivals = np.transpose(packets)
        arrivals = np.maximum.accumulate(arrivals + jitter.uniform(0, 0.1, len(packets)))
        filmed, times = placed(pacer, list(zip(filmed, stamps, arrivals, strict=True)))
        assert len(times) == len(packets)
        assert np.abs(times - filmed).max() < 1
    assert pacer.epoch == pytest.approx(DATE, abs=0.5)


def test_video_that_the_network_only_held_loses_no_time():
    packets = [(t, t, max(t, 9.0) if t > 5 else t) for t in frames(0, 12)]
    np.testing.assert_allclose(*placed(Pacer(), packets), atol=1e-6)


@pytest.mark.parametrize(("seconds", "delivery"), [(2, Delivery.STREAM), (4, Delivery.PIPE), (10, Delivery.SEGMENTS)])
def test_video_that_comes_in_bursts_loses_no_time(seconds, delivery):
    packets = [(t, t, (t // seconds + 1) * seconds) for t in frames(0, 600)]
    np.testing.assert_allclose(*placed(Pacer(), packets, delivery), atol=1e-6)


def test_a_piped_recording_keeps_its_times_however_it_is_held_up():
    packets = [(t, t, t / 50 + 100 * (t > 80) + t * (t > 90)) for t in frames(0, 100)]
    np.testing.assert_allclose(*placed(Pacer(), packets, Delivery.PIPE), atol=1e-6)


def test_a_playlist_that_is_opened_again_repeats_its_times():
    pacer = Pacer()
    placed(pacer, [(t, t + 5, 18.0) for t in frames(0, 18)], Delivery.SEGMENTS)
    for first, last, arrival in ((0, 18, 50.0), (0, 18, 81.0), (90, 108, 112.0)):  # stale twice, then back
        packets = [(t, t + 5, arrival) for t in frames(first, last)]
        np.testing.assert_allclose(*placed(pacer, packets, Delivery.SEGMENTS), atol=1e-6)
    filmed, times = placed(pacer, [(t, t - 195, 218.0) for t in frames(200, 218)], Delivery.SEGMENTS)  # restarted
    np.testing.assert_allclose(filmed, times, atol=1)


@pytest.mark.parametrize("drift", [-3e-4, 3e-4])
def test_dates_follow_a_camera_whose_clock_drifts(drift):
    pacer = Pacer()
    filmed, times = placed(pacer, [(t, t * (1 + drift), t) for t in frames(0, 3000)])
    assert np.diff(times).max() < 2 * FRAME
    assert pacer.epoch + times[-1] == pytest.approx(DATE + filmed[-1], abs=0.1)
