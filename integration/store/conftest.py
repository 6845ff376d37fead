"""A real S3 server, SeaweedFS, on loopback ports and with made-up keys."""

import json
import os
import uuid

import pytest
import s3fs

from integration.servers import free_ports, installed, serving

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

_PORTS = [
    f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]


@pytest.fixture(scope="session")
def s3_options(tmp_path_factory):
    home, ports = tmp_path_factory.mktemp("s3"), dict(zip(_PORTS, free_ports(8), strict=True))
    keys = {"accessKey": "test", "secretKey": "test-secret"}
    identity = {
        "name": "test",
        "credentials": [keys],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (home / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = [installed("weed", "seaweedfs"), "server", "-dir=.", "-s3", "-s3.config=s3.json"]
    command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
    command += ["-s3.port.iceberg=0", "-master.volumeSizeLimitMB=256", "-volume.max=32"]
    command += ["-volume.preStopSeconds=0", *(f"{flag}={port}" for flag, port in ports.items())]
    url = f"http://127.0.0.1:{ports['-s3.port']}"
    options = {"endpoint_url": url, "key": keys["accessKey"], "secret": keys["secretKey"]}
    options["config_kwargs"] = {"signature_version": "s3v4", "region_name": "us-east-1"}
    with serving(command, url, home):
        s3fs.S3FileSystem(**options).mkdir("media")
        yield options


@pytest.fixture
def s3_url():
    return f"s3://media/{uuid.uuid4().hex}"
