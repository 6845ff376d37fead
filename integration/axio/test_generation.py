import asyncio

import pytest
from axio import blocks, transport as protocols

import blockwire as bw
from blockwire.bridges.axio import BlockwireTransport
from blockwire.testing import FakeProvider
from tests.generation.made import BLUE, GEMINI, MASK, OMNI, OPENAI, RED, film


def transport_of(fake, target):
    return BlockwireTransport(target, api_key="key", http=fake.async_http())


def test_images_are_made_and_edited_with_another_model():
    fake = FakeProvider([RED, BLUE], BLUE)
    transport, model = transport_of(fake, "openai/gpt-6.3-astra"), OPENAI.partition("/")[2]
    assert isinstance(transport, protocols.ImageGenTransport)
    assert isinstance(transport, protocols.ImageEditTransport)
    assert asyncio.run(transport.generate_images("A fox", model=model, n=2)) == [
        RED.data,
        BLUE.data,
    ]
    red, mask = (blocks.ImageBlock("image/png", each.data) for each in (RED, MASK))
    edit = transport.edit_images("Bluer", images=[red], mask=mask, model=model)
    assert asyncio.run(edit) == [BLUE.data]
    assert [b.data for b in fake.requests[1].messages[0].content[1:]] == [RED.data, MASK.data]


def test_a_mask_is_refused_where_there_are_none():
    red, mask = (blocks.ImageBlock("image/png", each.data) for each in (RED, MASK))
    with pytest.raises(bw.UnsupportedContent, match="mask"):
        asyncio.run(
            transport_of(FakeProvider(), GEMINI).edit_images("Bluer", images=[red], mask=mask)
        )


def test_a_video_is_waited_for_and_downloaded():
    transport = transport_of(fake := FakeProvider(film()), OMNI)
    assert isinstance(transport, protocols.VideoGenTransport)
    making = transport.generate_videos("A fox", image=RED.data, duration_seconds=4, every=0.001)
    assert asyncio.run(making) == [film().data]
    assert fake.received[0].json["response_format"]["duration"] == "4s"
