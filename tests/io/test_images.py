import io

from PIL import Image

from vqax_tools.io.images import decode_image, probe_image


def test_a_photo_that_xmp_turns_has_the_size_that_it_is_decoded_at():
    stream = io.BytesIO()
    Image.new("RGB", (40, 20)).save(stream, "JPEG", xmp=b'<rdf:Description tiff:Orientation="6"/>')
    photo = stream.getvalue()
    assert tuple(probe_image(photo)) == decode_image(photo).size == (20, 40)
