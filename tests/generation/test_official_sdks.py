"""The same call through an official SDK and through blockwire, to one `FakeProvider`."""

import base64
from email import message_from_bytes

import httpx2
import openai
import pytest
from google import genai
from google.oauth2.credentials import Credentials

import blockwire as bw
from blockwire.model.generation import GenerationBlocked, GenerationFailed
from blockwire.testing import FakeProvider
from tests.generation.made import BLUE, GEMINI, MASK, OMNI, OPENAI, RED, VEO, client_of, film

SETTINGS = {"n": 1, "size": "1536x1024", "quality": "high", "output_format": "png"}


@pytest.fixture
def fake():
    with FakeProvider(default=RED) as fake:
        yield fake


def openai_of(fake):
    return openai.OpenAI(api_key="key", http_client=fake.http(httpx2), max_retries=0)


def google_of(fake, target):
    options = {"http_options": {"base_url": fake.url}}
    if target.startswith("vertex"):
        scope = {"project": "p", "location": "us-central1", "credentials": Credentials("token")}
        return genai.Client(vertexai=True, **scope, **options)
    return genai.Client(api_key="key", **options)


def name(target):
    return target.partition("/")[2]


def meaning(received):
    """Leave out what is free to differ: order, boundaries, file names and base64 alphabets."""
    if not (kind := received.headers["content-type"]).startswith("multipart"):
        return received.path, standard(received.json)
    form = message_from_bytes(f"content-type: {kind}\n\n".encode() + received.body)
    parts = [
        (
            p.get_param("name", header="content-disposition"),
            p["content-type"],
            p.get_payload(decode=True),
        )
        for p in form.get_payload()
    ]
    return received.path, sorted(parts, key=lambda part: part[0])


def standard(value, key=None):
    if isinstance(value, dict):
        if key == "inlineData":  # Google takes either case, and its SDK writes this one as Python
            value = {name.replace("mime_type", "mimeType"): value[name] for name in value}
        return {name: standard(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [standard(inner) for inner in value]
    return base64.urlsafe_b64decode(value) if key in ("data", "bytesBase64Encoded") else value


def assert_same_calls(fake):
    theirs, ours = (each for each in fake.received if each.request)
    assert meaning(ours) == meaning(theirs)


def as_file(image):
    return "in.png", image.data, image.media_type


def test_openai_generation(fake):
    response = openai_of(fake).images.generate(
        model=name(OPENAI), prompt="A föx", background="opaque", moderation="low", **SETTINGS
    )
    client_of(fake, OPENAI).generate_images(
        "A föx", background="opaque", options={"openai": {"moderation": "low"}}, **SETTINGS
    )
    assert_same_calls(fake)
    type(response).model_validate(response.to_dict(), strict=True)
    assert base64.b64decode(response.data[0].b64_json) == RED.data


@pytest.mark.parametrize("images", [[RED], [RED, BLUE]])
def test_openai_edit_with_a_mask(fake, images):
    files, extra = [*map(as_file, images)], {"svg": {"reasoning": {"effort": "low"}}}
    openai_of(fake).images.edit(
        model=name(OPENAI),
        prompt='A "föx"\r\n',
        image=files if files[1:] else files[0],
        mask=as_file(MASK),
        **SETTINGS | extra,
    )
    client_of(fake, OPENAI).generate_images(
        'A "föx"\r\n', images=images, mask=MASK, options={"openai": extra}, **SETTINGS
    )
    assert_same_calls(fake)


def test_openai_edit_of_references(fake):
    url = "https://example.invalid/fox.png"
    references = [{"image_url": url}, {"file_id": "file-1"}]
    openai_of(fake).images.edit(model=name(OPENAI), prompt="Join", images=references, store=False)
    upload = bw.Image(bw.FileId("file-1", "openai"))
    client_of(fake, OPENAI).generate_images("Join", images=[url, upload])
    assert_same_calls(fake)


@pytest.mark.parametrize("images", [[], [RED]])
def test_openai_partial_images(fake, images):
    sdk, asked = openai_of(fake).images, {"model": name(OPENAI), "prompt": "A fox", "stream": True}
    if images:
        events = list(sdk.edit(image=as_file(RED), partial_images=2, **asked))
    else:
        events = list(sdk.generate(partial_images=2, **asked))
    client_of(fake, OPENAI).generate_images("A fox", images=images, on_partial=lambda _: 0)
    assert_same_calls(fake)
    stages = [type(e).model_validate(e.to_dict()).type.partition(".")[2] for e in events]
    assert stages == ["partial_image", "partial_image", "completed"]


@pytest.mark.parametrize("target", [GEMINI, "vertex/gemini-nano-banana-3"])
def test_gemini_images(fake, target):
    picture = genai.types.Part.from_bytes(data=BLUE.data, mime_type="image/png")
    shape = {"aspect_ratio": "16:9", "image_size": "2K", "background": "TRANSPARENT"}
    ours = {"aspect_ratio": "16:9", "size": "2K", "background": "transparent"}
    if target.startswith("vertex"):
        shape["output_mime_type"], ours["output_format"] = "image/png", "png"
    with google_of(fake, target) as sdk:
        response = sdk.models.generate_content(
            model=name(target),
            contents=[picture, "Redder"],
            config={"response_modalities": ["IMAGE"], "image_config": shape},
        )
    client_of(fake, target).generate_images("Redder", images=BLUE, **ours)
    assert_same_calls(fake)
    assert response.parts[0].inline_data.data == RED.data


def veo_operation(fake, **arguments):
    with google_of(fake, VEO) as sdk:
        operation = sdk.models.generate_videos(model=name(VEO), **arguments)
        while not operation.done:
            operation = sdk.operations.get(operation)
    return operation


def test_veo(fake):
    fake.script += [film(), film()]
    first, last = ({"image_bytes": each.data, "mime_type": "image/png"} for each in (RED, BLUE))
    shared = {"aspect_ratio": "9:16", "resolution": "1080p", "negative_prompt": "rain"}
    video = {"uri": "gs://bucket/in.mp4", "mime_type": "video/mp4"}
    config = {"number_of_videos": 1, "duration_seconds": 8, "last_frame": last, "seed": 7}
    config["reference_images"] = [{"image": last, "reference_type": "ASSET"}]
    source = {"prompt": "A fox", "image": first, "video": video}
    operation = veo_operation(fake, source=source, config=shared | config)
    inputs = {"image": RED, "last_frame": BLUE, "references": [BLUE], "video": video["uri"]}
    options = {"vertex": {"parameters": {"seed": 7}}}
    client = client_of(fake, VEO)
    client.generate_videos("A fox", n=1, seconds=8, options=options, **shared | inputs)
    assert_same_calls(fake)
    client.video_job(operation.name)
    assert meaning(fake.received[-1]) == meaning(fake.received[1])
    assert operation.response.generated_videos[0].video.video_bytes == film().data


def test_the_sdk_reads_failed_and_blocked_jobs(fake):
    fake.script += [GenerationFailed("It broke"), GenerationBlocked("A real person")]
    assert veo_operation(fake, source={"prompt": "A fox"}).error["message"] == "It broke"
    response = veo_operation(fake, source={"prompt": "A fox"}).response
    assert response.rai_media_filtered_reasons == ["A real person"]


@pytest.mark.parametrize("target", [OMNI, "vertex/gemini-omni-1.2-flash"])
def test_gemini_video(fake, target):
    fake.script += [film(), film()]
    format = {"type": "video", "duration": "6s", "aspect_ratio": "16:9", "resolution": "720p"}
    with google_of(fake, target) as sdk:
        interaction = sdk.interactions.create(
            model=name(target),
            input=[{"type": "user_input", "content": [{"type": "text", "text": "A fox"}]}],
            response_format=format | ({"delivery": "uri"} if target == OMNI else {}),
            background=True,
            store=True,
        )
        while interaction.status == "in_progress":
            interaction = sdk.interactions.get(interaction.id)
        video = interaction.output_video
        data = sdk.files.download(file=video.uri) if video.uri else base64.b64decode(video.data)
    assert data == film().data
    ours = {"seconds": 6, "aspect_ratio": "16:9", "resolution": "720p"}
    client_of(fake, target).generate_videos("A fox", **ours)
    assert_same_calls(fake)
