import io

import av
import pytest

import blockwire as bw
from blockwire.media.probe import probe
from tests.media.sending import model, send


def one_second(rate, layout):
    file = io.BytesIO()
    with av.open(file, "w", format="adts") as writer:
        track = writer.add_stream("aac", rate, layout=layout)
        frame = av.AudioFrame(format="s16", layout=layout, samples=rate)
        frame.sample_rate = rate
        frame.planes[0].update(bytes(frame.planes[0].buffer_size))
        writer.mux([*track.encode(frame), *track.encode()])
    return file.getvalue()


@pytest.mark.parametrize("media_type", ["audio/wav", "audio/mpeg"])
def test_a_recording_whose_channels_change_is_converted_whole(media_type):
    joined = bw.attach(one_second(44_100, "mono") + one_second(44_100, "stereo"))
    (block,), _ = send(joined, model(audio={"types": [media_type]}))
    assert probe(block).seconds == pytest.approx(2.1, abs=0.15)
