"""Pack other parties' schemas into the package, at an eighth of their size in schemas/."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

FOLDER = Path(__file__).parents[2] / "schemas"
ARCHIVE = FOLDER.parent / "src/blockwire/validation/wire.zip"


def pack():
    with ZipFile(ARCHIVE, "w") as archive:
        for path in sorted(FOLDER.glob("*.*.schema.json")):
            # A bare ZipInfo has a fixed date, so that a build can be reproduced.
            archive.writestr(ZipInfo(path.name), path.read_bytes(), ZIP_DEFLATED, 9)
