import av
import pytest

import blockwire as bw
from tests.generation.made import RED

SAMPLES = bytes(range(256)) * 30


@pytest.mark.parametrize(
    ("media_type", "fields", "layout"),
    [
        ("audio/pcm", {"sample_rate": 24_000}, ("pcm_s16le", 24_000, 1)),
        ("audio/L16;codec=pcm;rate=16000;channels=2", {}, ("pcm_s16le", 16_000, 2)),
        (None, {"sample_rate": 48_000, "channels": 2}, ("pcm_s16le", 48_000, 2)),
        ("audio/mulaw", {"sample_rate": 8000}, ("pcm_mulaw", 8000, 1)),
        ("audio/alaw", {"sample_rate": 8000}, ("pcm_alaw", 8000, 1)),
    ],
)
def test_raw_audio_is_saved_as_a_wav_of_the_same_samples(media_type, fields, layout, tmp_path):
    bw.Audio(bw.Inline(SAMPLES), media_type, **fields).save(path := tmp_path / "speech.wav")
    with av.open(path) as reader:
        track = reader.streams.audio[0]
        assert (track.codec_context.name, track.rate, track.channels) == layout
        assert b"".join(map(bytes, reader.demux())) == SAMPLES
    bw.Audio(bw.Inline(wav := path.read_bytes()), media_type, **fields).save(path)
    assert path.read_bytes() == wav


def test_saving_replaces_the_file_that_a_link_names(tmp_path):
    (real := tmp_path / "real.png").write_bytes(b"old")
    (link := tmp_path / "link.png").symlink_to(real)
    RED.save(str(link))
    assert real.read_bytes() == RED.data
    assert sorted(tmp_path.iterdir()) == [link, real]


@pytest.mark.parametrize(
    ("block", "name", "words"),
    [
        (bw.Image.from_url("https://example.invalid/a.png"), "a.png", "not bytes"),
        (bw.Audio(bw.Inline(SAMPLES), "audio/pcm"), "a.wav", "sample_rate"),
        (RED, "absent/a.png", "No such file"),
        (RED, "", "not a regular file"),
    ],
)
def test_what_cannot_be_saved_leaves_nothing(block, name, words, tmp_path):
    with pytest.raises(bw.UsageError, match=words):
        block.save(tmp_path / name)
    assert not list(tmp_path.iterdir())
