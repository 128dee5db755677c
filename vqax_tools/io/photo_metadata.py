"""Taking out of a photo's file what it says about who took it, where and when, without re-encoding it.

JPEG, PNG, WebP and GIF files are all sequences of blocks. We cut a file into these, keep those that are known to
be needed for showing the picture, and join them again. If the photo is stored rotated, it gets a new EXIF block that
says only that. Pixels and colour profile are copied byte for byte.

>>> import io
>>> file = io.BytesIO()
>>> Image.new("RGB", (8, 8)).save(file, "JPEG", comment="Jane at home")
>>> b"Jane" in file.getvalue(), b"Jane" in without_metadata(file.getvalue())
(True, False)
"""

import re
import struct
import warnings
import zlib
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from PIL import Image
from PIL.ExifTags import IFD, Base

from vqax_tools.errors import VqaxError
from vqax_tools.io.images import open_image

_EXIF_PREFIX = b"Exif\0\0"
# These say how to show the picture, and nothing about its making.
_DISPLAY_TAGS = {
    Base.Orientation,
    Base.XResolution,
    Base.YResolution,
    Base.ResolutionUnit,
    Base.YCbCrPositioning,
    Base.ExifOffset,
    Base.ExifVersion,
    Base.FlashPixVersion,
    Base.ComponentsConfiguration,
    Base.ColorSpace,
    Base.ExifImageWidth,
    Base.ExifImageHeight,
}
# A copyright notice is not among these: the licences of a public collection's photos ask that it be kept.
_PLACE_AND_OWNER_TAGS = {
    Base.GPSInfo,
    Base.Artist,
    Base.XPAuthor,
    Base.CameraOwnerName,
    Base.BodySerialNumber,
    Base.LensSerialNumber,
    Base.CameraSerialNumber,
    Base.MakerNote,  # a camera maker's own format, where serial numbers and the owner's name often are
}
_PLACE_AND_OWNER_IN_OTHER_BLOCKS = re.compile(
    rb":GPSL|dc:creator|OwnerName|SerialNumber|CreatorContactInfo"  # XMP
    rb"|\x1c\x02[\x50\x76]\x00"  # IPTC's by-line and contact
    rb"|Author\0|Raw profile type"  # keywords of PNG's texts
    rb"|zTXt|iTXtXML:com\.adobe\.xmp\0\x01"  # compressed texts, which could hold any of these
)


class _Block(NamedTuple):
    kind: Literal["picture", "exif", "metadata"]
    data: bytes
    exif: bytes = b""
    """For an EXIF block, its content without the format's framing."""


class _Format(NamedTuple):
    signature: re.Pattern[bytes]
    split: Callable[[bytes], Iterator[_Block]]
    join: Callable[[list[bytes], bytes], bytes]
    """Given the picture's blocks and new EXIF, which may be empty."""


def without_metadata(photo: bytes) -> bytes:
    """The photo without EXIF, XMP, IPTC, comments, thumbnails and trailing data. If it has none, the same bytes.

    Raises:
        VqaxError: The file is damaged. The message continues "the photo ...".
    """
    file_format = _format_of(photo)
    if not file_format:
        return photo  # BMP has no place for metadata
    blocks = list(_blocks(photo, file_format))
    if all(map(_is_for_display, blocks)):
        return photo
    picture = [block.data for block in blocks if block.kind == "picture"]
    return file_format.join(picture, _orientation_exif(photo))


def names_place_or_owner(photo: bytes) -> bool:
    """Whether the metadata holds a GPS position, a person's name or a camera's serial number. Errors are as above."""
    file_format = _format_of(photo)
    if not file_format:
        return False
    for block in _blocks(photo, file_format):
        if block.kind == "exif":
            tags = _exif_tags(block.exif)
            if tags is None or tags & _PLACE_AND_OWNER_TAGS:
                return True
        elif block.kind == "metadata" and _PLACE_AND_OWNER_IN_OTHER_BLOCKS.search(block.data):
            return True
        elif file_format is _JPEG and block.data.startswith(_JPEG_START_OF_SCAN):
            break  # cameras and editors write these facts before the pixels, which are slow to search
    return False


def _format_of(photo: bytes) -> _Format | None:
    return next((entry for entry in (_JPEG, _PNG, _WEBP, _GIF) if entry.signature.match(photo)), None)


def _blocks(photo: bytes, file_format: _Format) -> Iterator[_Block]:
    try:
        yield from file_format.split(photo)
    except (IndexError, struct.error):
        raise VqaxError("is cut off or damaged") from None


# EXIF


def _is_for_display(block: _Block) -> bool:
    if block.kind != "exif":
        return block.kind == "picture"
    tags = _exif_tags(block.exif)
    if tags is None or not tags <= _DISPLAY_TAGS:
        return False
    # Each of these tags takes at most 20 bytes. Any more is a thumbnail, or what is left of deleted tags.
    return len(block.exif) <= 32 + 20 * len(tags)


def _exif_tags(content: bytes) -> set[int] | None:
    """The numbers of the tags, or None if they cannot be read."""
    exif = Image.Exif()
    try:
        with warnings.catch_warnings(action="ignore"):
            exif.load(content)
            return {*exif, *exif.get_ifd(IFD.Exif)}
    except (SyntaxError, ValueError, TypeError, OSError, struct.error):
        return None


def _orientation_exif(photo: bytes) -> bytes:
    """EXIF that holds only the orientation, or nothing if the photo is upright. Pillow also finds it in XMP."""
    with open_image(photo) as image, warnings.catch_warnings(action="ignore"):
        try:
            orientation = image.getexif().get(Base.Orientation)
        except (SyntaxError, struct.error):  # no viewer can rotate by EXIF that cannot be read
            return b""
    if orientation not in range(2, 9):
        return b""
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    return exif.tobytes().removeprefix(_EXIF_PREFIX)


# JPEG: each segment is 0xFF, a marker, and a length of 2 bytes that counts itself. Pixels follow a "start of scan".

_JPEG_START_OF_SCAN = b"\xff\xda"
_JPEG_END = b"\xff\xd9"
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # the excluded bytes occur among the pixels
_APP0 = 0xE0
_APP1 = 0xE1
_APP2 = 0xE2
_APP14 = 0xEE
_APP15 = 0xEF
_COMMENT = 0xFE
_JFIF_BYTES = 14


def _split_jpeg(photo: bytes) -> Iterator[_Block]:
    yield _Block("picture", photo[:2])
    position = 2
    is_in_scan = False
    while True:
        marker = _JPEG_MARKER.search(photo, position)
        start = marker.start() if marker else len(photo)
        if start > position:
            yield _Block("picture" if is_in_scan else "metadata", photo[position:start])
        if not marker:
            return
        if marker[0] == _JPEG_END:
            yield _Block("picture", _JPEG_END)
            yield from _trailing_data(photo, marker.end())
            return
        (length,) = struct.unpack_from(">H", photo, marker.end())
        position = marker.end() + length
        yield from _jpeg_segment(photo[start:position])
        is_in_scan = marker[0] == _JPEG_START_OF_SCAN


def _jpeg_segment(segment: bytes) -> Iterator[_Block]:
    marker = segment[1]
    content = segment[4:]
    is_for_applications = _APP0 <= marker <= _APP15 or marker == _COMMENT
    is_profile = marker == _APP2 and content.startswith(b"ICC_PROFILE\0")
    is_colour_transform = marker == _APP14 and content.startswith(b"Adobe")
    if is_profile or is_colour_transform or not is_for_applications:
        yield _Block("picture", segment)
    elif marker == _APP0 and content.startswith(b"JFIF\0"):
        # The header ends with the width and height of a thumbnail, which then follows.
        yield _Block("picture", _new_jpeg_segment(_APP0, content[: _JFIF_BYTES - 2] + b"\0\0"))
        yield from _trailing_data(content, _JFIF_BYTES)
    elif marker == _APP1 and content.startswith(_EXIF_PREFIX):
        yield _Block("exif", segment, content)
    else:
        yield _Block("metadata", segment)


def _new_jpeg_segment(marker: int, content: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def _join_jpeg(blocks: list[bytes], exif: bytes) -> bytes:
    if not exif:
        return b"".join(blocks)
    place = 2 if blocks[1][1] == _APP0 else 1  # JFIF's header must come first
    return b"".join([*blocks[:place], _new_jpeg_segment(_APP1, _EXIF_PREFIX + exif), *blocks[place:]])


# PNG: after a signature of 8 bytes, each chunk is its content's length, a type, the content and a checksum.

_PNG_PICTURE_CHUNKS = (
    b"IHDR PLTE IDAT IEND tRNS gAMA cHRM sRGB iCCP cICP mDCV cLLI sBIT bKGD pHYs acTL fcTL fdAT".split()
)


def _split_png(photo: bytes) -> Iterator[_Block]:
    yield _Block("picture", photo[:8])
    position = 8
    chunk_type = b""
    while chunk_type != b"IEND" and position < len(photo):
        length, chunk_type = struct.unpack_from(">I4s", photo, position)
        chunk = photo[position : position + 12 + length]
        position += len(chunk)
        if chunk_type == b"eXIf":
            yield _Block("exif", chunk, chunk[8:-4])
        else:
            yield _Block("picture" if chunk_type in _PNG_PICTURE_CHUNKS else "metadata", chunk)
    yield from _trailing_data(photo, position)


def _join_png(blocks: list[bytes], exif: bytes) -> bytes:
    if not exif:
        return b"".join(blocks)
    signature, header, *rest = blocks
    typed_content = b"eXIf" + exif
    chunk = struct.pack(">I", len(exif)) + typed_content + struct.pack(">I", zlib.crc32(typed_content))
    return b"".join([signature, header, chunk, *rest])


# WebP: after a header of 12 bytes with the file's length, each chunk is a type, a length and evenly padded content.

_WEBP_PICTURE_CHUNKS = (b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP")
_WEBP_HAS_EXIF = 0x08
_WEBP_HAS_XMP = 0x04


def _split_webp(photo: bytes) -> Iterator[_Block]:
    (length_of_rest,) = struct.unpack_from("<I", photo, 4)
    position = 12
    while position < 8 + length_of_rest:
        chunk_type, length = struct.unpack_from("<4sI", photo, position)
        chunk = photo[position : position + 8 + length + length % 2]
        position += len(chunk)
        if chunk_type == b"EXIF":
            yield _Block("exif", chunk, chunk[8 : 8 + length])
        else:
            yield _Block("picture" if chunk_type in _WEBP_PICTURE_CHUNKS else "metadata", chunk)
    yield from _trailing_data(photo, position)


def _join_webp(blocks: list[bytes], exif: bytes) -> bytes:
    chunks = bytearray(b"".join(blocks))
    if chunks.startswith(b"VP8X"):  # its first byte of content says which other chunks there are
        chunks[8] &= ~(_WEBP_HAS_EXIF | _WEBP_HAS_XMP)
        if exif:
            chunks[8] |= _WEBP_HAS_EXIF
            chunks += b"EXIF" + struct.pack("<I", len(exif)) + exif + bytes(len(exif) % 2)
    return b"RIFF" + struct.pack("<I", 4 + len(chunks)) + b"WEBP" + chunks


# GIF: after the header come frames and extensions. Both end in pieces that start with their length, the last with 0.

_GIF_FRAME = 0x2C
_GIF_EXTENSION = 0x21
_GIF_END = 0x3B
# Timing and transparency, two ways to loop, and the colour profile.
_GIF_PICTURE_EXTENSIONS = (b"!\xf9", b"!\xff\x0bNETSCAPE2.0", b"!\xff\x0bANIMEXTS1.0", b"!\xff\x0bICCRGBG1012")


def _split_gif(photo: bytes) -> Iterator[_Block]:
    position = 13 + _gif_palette_bytes(flags=photo[10])
    yield _Block("picture", photo[:position])
    while position < len(photo) and photo[position] != _GIF_END:
        start = position
        if photo[start] == _GIF_FRAME:
            position = _end_of_gif_pieces(photo, start + 11 + _gif_palette_bytes(flags=photo[start + 9]))
        elif photo[start] == _GIF_EXTENSION:
            position = _end_of_gif_pieces(photo, start + 2)
        else:
            position += 1  # a stray byte, which decoders pass over
        block = photo[start:position]
        is_picture = block[0] == _GIF_FRAME or block.startswith(_GIF_PICTURE_EXTENSIONS)
        yield _Block("picture" if is_picture else "metadata", block)
    yield _Block("picture", bytes([_GIF_END]))
    yield from _trailing_data(photo, position + 1)


def _gif_palette_bytes(flags: int) -> int:
    """The highest bit says whether there is a palette, and the lowest three give its number of colours."""
    if not flags & 0x80:
        return 0
    return 3 * 2 ** ((flags & 0x07) + 1)


def _end_of_gif_pieces(photo: bytes, position: int) -> int:
    while photo[position]:
        position += 1 + photo[position]
    return position + 1


def _join_gif(blocks: list[bytes], exif: bytes) -> bytes:
    return b"".join(blocks)  # a GIF has no orientation


def _trailing_data(data: bytes, end: int) -> Iterator[_Block]:
    if end < len(data):
        yield _Block("metadata", data[end:])


_JPEG = _Format(re.compile(rb"\xff\xd8\xff"), _split_jpeg, _join_jpeg)
_PNG = _Format(re.compile(rb"\x89PNG\r\n\x1a\n"), _split_png, _join_png)
_WEBP = _Format(re.compile(rb"RIFF....WEBP", re.DOTALL), _split_webp, _join_webp)
_GIF = _Format(re.compile(rb"GIF8[79]a"), _split_gif, _join_gif)
