import io
import struct
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageSequence, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from vqax_tools.errors import VqaxError
from vqax_tools.io.images import decode_image
from vqax_tools.io.photo_metadata import names_place_or_owner, without_metadata

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = b"<x:xmpmeta><dc:creator>Jane</dc:creator></x:xmpmeta>"


def saved(kind, mode="RGB", **options):
    file = io.BytesIO()
    Image.effect_mandelbrot((48, 32), (-2, -1, 1, 1.3), 20).convert(mode).save(file, kind, **options)
    return file.getvalue()


def exif(**tags):
    result = Image.Exif()
    for name, value in tags.items():
        result[Base[name]] = value
    return result


def with_segment(jpeg, marker, content, before=b"\xff\xdb"):
    place = jpeg.rindex(before)
    return jpeg[:place] + struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content + jpeg[place:]


def frames(photo):
    with Image.open(io.BytesIO(photo)) as image:
        return [
            (frame.convert("RGBA").tobytes(), frame.info.get("duration")) for frame in ImageSequence.Iterator(image)
        ]


def png_texts(**texts):
    info = PngImagePlugin.PngInfo()
    for keyword, text in texts.items():
        info.add_text(keyword, text)
    return info


@pytest.mark.parametrize("orientation", [1, 3, 6, 7])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("JPEG", {"xmp": XMP, "comment": "Jane"}),
        ("JPEG", {"progressive": True, "restart_marker_blocks": 1}),
        ("JPEG", {"mode": "CMYK"}),
        ("PNG", {"mode": "RGBA", "pnginfo": png_texts(Comment="Jane")}),
        ("WEBP", {"xmp": XMP}),
        ("WEBP", {"mode": "RGBA", "lossless": True}),
    ],
)
def test_only_pixels_orientation_and_profile_stay(kind, options, orientation):
    tags = exif(Orientation=orientation, Artist="Jane")
    tags.get_ifd(IFD.GPSInfo)[GPS.GPSMapDatum] = "Jane's"
    photo = saved(kind, exif=tags, icc_profile=PROFILE, **options) + b"Jane's video"
    stripped = without_metadata(photo)

    assert b"Jane" not in stripped
    assert decode_image(stripped).size == decode_image(photo).size
    assert decode_image(stripped).tobytes() == decode_image(photo).tobytes()
    assert frames(stripped) == frames(photo)
    image = Image.open(io.BytesIO(stripped))
    assert image.info["icc_profile"] == PROFILE
    assert dict(image.getexif()) == ({} if orientation == 1 else {Base.Orientation: orientation})
    assert without_metadata(stripped) is stripped
    assert names_place_or_owner(photo)
    assert not names_place_or_owner(stripped)


@pytest.mark.parametrize(
    ("kind", "options"),
    [("GIF", {"comment": "Jane"}), ("PNG", {"pnginfo": png_texts(Author="Jane")}), ("WEBP", {"xmp": XMP})],
)
def test_animations_stay_whole(kind, options):
    more = [Image.new("RGB", (48, 32), colour) for colour in ("red", "blue")]
    photo = saved(kind, save_all=True, append_images=more, duration=70, loop=3, **options) + b"Jane"
    stripped = without_metadata(photo)
    assert b"Jane" not in stripped
    assert frames(stripped) == frames(photo)
    assert len(frames(stripped)) == Image.open(io.BytesIO(stripped)).info["loop"] == 3


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "BMP"])
def test_a_photo_with_nothing_personal_keeps_its_bytes(kind):
    for photo in (saved(kind), saved(kind, exif=exif(Orientation=6, XResolution=72.0), icc_profile=PROFILE)):
        assert without_metadata(photo) is photo


def test_all_that_a_jpeg_can_hide_goes():
    plain = saved("JPEG", progressive=True)
    thumbnail = saved("JPEG", comment="Jane")
    hiding_places = [
        with_segment(plain, 0xED, b"Photoshop 3.0\x008BIM\x04\x04\x1c\x02\x50\x00\x04Jane"),  # IPTC
        with_segment(plain, 0xE0, b"JFXX\x00\x10" + thumbnail),
        with_segment(plain, 0xE1, exif(Orientation=1).tobytes() + thumbnail),
        with_segment(plain, 0xE1, b"Exif\0\0not EXIF at all"),
        with_segment(plain, 0xFE, b"Jane", before=b"\xff\xda"),  # between the scans
        plain.replace(b"\x00\x10JFIF", b"\x00\x13JFIF").replace(b"\x00\x00\xff\xdb", b"\x01\x01RGB\xff\xdb", 1),
        plain + thumbnail,
    ]
    assert [without_metadata(photo) for photo in hiding_places] == [plain] * len(hiding_places)


def test_an_orientation_that_only_xmp_gives_is_kept():
    photo = saved("JPEG", xmp=b'<x tiff:Orientation="6"/>')
    assert decode_image(without_metadata(photo)).size == decode_image(photo).size == (32, 48)


def test_place_and_owner_are_told_from_harmless_tags():
    assert not names_place_or_owner(saved("JPEG", exif=exif(Make="Canon", Software="GIMP"), comment="Lavc58"))
    assert names_place_or_owner(saved("JPEG", xmp=b'<x exif:GPSLatitude="48,31N"/>'))
    assert names_place_or_owner(with_segment(saved("JPEG"), 0xED, b"8BIM\x04\x04\x1c\x02\x50\x00\x04Jane"))
    assert names_place_or_owner(saved("PNG", pnginfo=png_texts(Author="Jane")))


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "GIF"]), st.data())
def test_a_damaged_file_gives_a_result_or_a_message(kind, data):
    photo = bytearray(saved(kind, exif=exif(Orientation=6, Artist="Jane"), comment="Jane"))
    photo[data.draw(st.integers(0, 120))] = data.draw(st.integers(0, 255))
    photo = bytes(photo[: data.draw(st.integers(0, 2 * len(photo)))])
    with suppress(VqaxError):
        names_place_or_owner(photo)
        assert isinstance(without_metadata(photo), bytes)


@pytest.mark.slow
def test_real_photos_keep_their_pixels(shared):
    photos = [file.read_bytes() for file in shared.rglob("*.jpg")]
    changed = [photo for photo in photos if without_metadata(photo) != photo]
    assert changed
    for photo in changed:
        assert decode_image(without_metadata(photo)).tobytes() == decode_image(photo).tobytes()
