"""Writes as much of an ND2 file as the `nd2` package needs, since no library writes any."""

import struct
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

PIXEL_UM = 0.065
PERIOD_S = 120.0


def pair(name: str, value: object) -> bytes:
    """One typed and named value of the settings."""
    head = bytes([len(name) + 1]) + (name + "\0").encode("utf-16-le")
    if isinstance(value, int):
        return b"\3" + head + struct.pack("<I", value)
    if isinstance(value, float):
        return b"\6" + head + struct.pack("<d", value)
    if isinstance(value, str):
        return b"\10" + head + (value + "\0").encode("utf-16-le")
    assert isinstance(value, dict | list)
    items = list(value.items()) if isinstance(value, dict) else [("", item) for item in value]
    body = b"".join(pair(*item) for item in items)
    sizes = struct.pack("<IQ", len(items), len(head) + 13 + len(body))
    return b"\13" + head + sizes + body + bytes(8 * len(items))


def write_nd2(path: Path, images: NDArray[np.uint16], lossless: bool) -> None:
    """The axes of `images` are time, position, channel, row and column."""
    frames, positions, channels, rows, cols = map(int, images.shape)
    attributes = {
        "uiWidth": cols,
        "uiWidthBytes": 2 * cols * channels,
        "uiHeight": rows,
        "uiComp": channels,
        "uiBpcInMemory": 16,
        "uiBpcSignificant": 16,
        "uiSequenceCount": frames * positions,
        "eCompression": 0 if lossless else 2,
    }
    points = [{"dPosX": 100.0 * at, "dPosY": -5.0} for at in range(positions)]
    places = {"eType": 2, "uLoopPars": {"uiCount": positions, "Points": points}}
    period = {"uiCount": frames, "dStart": 0.0, "dPeriod": PERIOD_S * 1e3, "dDuration": 0.0}
    loops = {"eType": 1, "uLoopPars": period, "ppNextLevelEx": [places]}
    planes = {f"a{at}": {"sDescription": f"dye {at}", "uiCompCount": 1} for at in range(channels)}
    picture = {"uiCount": channels, "sPlaneNew": planes}
    first = {"dCalibration": PIXEL_UM, "sPicturePlanes": picture}
    times = np.arange(frames * positions) // positions * PERIOD_S * 1e3

    with path.open("wb") as file:
        contents = bytearray()

        def chunk(name: str, data: bytes, room: int = 4072) -> None:
            contents.extend(name.encode() + struct.pack("<QQ", file.tell(), len(data)))
            file.write(struct.pack("<IIQ", 0x0ABECEDA, room, len(data)))
            file.write(name.encode().ljust(room, b"\0") + data)

        chunk("ND2 FILE SIGNATURE CHUNK NAME01!", b"Ver3.0".ljust(64, b"\0"), room=32)
        for number, image in enumerate(images.reshape(-1, channels, rows, cols)):
            pixels = np.stack(list(image), axis=-1).tobytes()
            packed = zlib.compress(pixels, 1) if lossless else pixels
            chunk(f"ImageDataSeq|{number}!", bytes(8) + packed)
        chunk("CustomData|AcqTimesCache!", times.tobytes())
        chunk("ImageAttributesLV!", pair("SLxImageAttributes", attributes))
        chunk("ImageMetadataLV!", pair("SLxExperiment", loops))
        chunk("ImageMetadataSeqLV|0!", pair("SLxPictureMetadata", first))
        end = b"ND2 CHUNK MAP SIGNATURE 0000001!" + struct.pack("<Q", file.tell())
        chunk("ND2 FILEMAP SIGNATURE NAME 0001!", bytes(contents) + end, room=32)
