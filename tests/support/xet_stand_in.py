"""A stand-in for Xet, the Hub's content-addressed storage, after https://huggingface.co/docs/xet.

The client cuts files into chunks and uploads runs of these, called xorbs. Then it uploads a "shard", which says for
each file which ranges of which xorbs make it up. A download asks for those ranges, and then fetches them.
"""

import hashlib
import re
import struct
from typing import NamedTuple

import pyarrow as pa

from tests.support.stand_in_server import Reply, file_reply

_ENTRY_BYTES = 48
_BOOKEND = b"\xff" * 32
_HAS_VERIFICATION = 1 << 31
_HAS_SHA256 = 1 << 30
_UNCOMPRESSED = 0
_GROUPED_LZ4 = 2


class Term(NamedTuple):
    xorb: str
    length: int
    first_chunk: int
    end_chunk: int


class Xet:
    def __init__(self, keep):
        """`keep` takes the content of each file that has arrived."""
        self.keep = keep
        self.xorbs = {}
        """Each a list of chunks, as they were sent."""
        self.terms = {}
        """By Xet's hash of the file."""
        self.hash_by_sha256 = {}

    def answer(self, request, url):
        """`url` is that of this server. The paths of newer versions of the protocol get 404, and clients fall back."""
        path = request.path.removeprefix("/xet")
        name = path.rpartition("/")[2]
        if path.startswith("/signed/"):
            return file_reply(request, b"".join(self.xorbs[name]))
        scope = (request.headers["Authorization"] or "").removeprefix("Bearer xet-")
        if scope not in ("read", "write"):
            return Reply(401)
        if request.method == "POST" and scope != "write":
            return Reply(403)
        if request.method == "POST" and path.startswith("/v1/xorbs/default/"):
            self.xorbs[name] = _split_chunks(request.body)
            return Reply(200, {"was_inserted": True})
        if request.method == "POST" and path in ("/v1/shards", "/shards"):
            return self._register_files(request.body)
        if path.startswith("/v1/reconstructions/") and name in self.terms:
            return self._reconstruction(self.terms[name], request.headers["Range"], url)
        return Reply(404)

    def _register_files(self, shard):
        entries = (shard[start : start + _ENTRY_BYTES] for start in range(_ENTRY_BYTES, len(shard), _ENTRY_BYTES))
        for header in entries:
            file_hash, flags, count = struct.unpack_from("<32sII", header)
            if file_hash == _BOOKEND:
                break
            terms = []
            for _ in range(count):
                xorb, _flags, length, first_chunk, end_chunk = struct.unpack("<32s4I", next(entries))
                terms.append(Term(_hash_text(xorb), length, first_chunk, end_chunk))
            if any(term.xorb not in self.xorbs for term in terms):
                return Reply(400)
            if flags & _HAS_VERIFICATION:
                for _ in terms:
                    next(entries)
            if flags & _HAS_SHA256:
                next(entries)
            content = b"".join(_unpack(chunk) for term in terms for chunk in self._chunks(term))
            self.keep(content)
            self.terms[_hash_text(file_hash)] = terms
            self.hash_by_sha256[hashlib.sha256(content).hexdigest()] = _hash_text(file_hash)
        return Reply(200, {"result": 1})

    def _chunks(self, term):
        return self.xorbs[term.xorb][term.first_chunk : term.end_chunk]

    def _reconstruction(self, terms, wanted_range, url):
        start = int(re.match(r"bytes=(\d+)", wanted_range or "bytes=0")[1])
        if start >= sum(term.length for term in terms):
            return Reply(416)
        listed = []
        fetch_info = {}
        for term in terms:
            chunk_range = {"start": term.first_chunk, "end": term.end_chunk}
            first_byte = sum(map(len, self.xorbs[term.xorb][: term.first_chunk]))
            byte_range = {"start": first_byte, "end": first_byte + sum(map(len, self._chunks(term))) - 1}
            listed.append({"hash": term.xorb, "unpacked_length": term.length, "range": chunk_range})
            place = {"range": chunk_range, "url": f"{url}/xet/signed/{term.xorb}", "url_range": byte_range}
            fetch_info.setdefault(term.xorb, []).append(place)
        return Reply(200, {"offset_into_first_range": start, "terms": listed, "fetch_info": fetch_info})


def _hash_text(raw):
    """Xet writes a hash as four little-endian numbers."""
    return "".join(f"{number:016x}" for number in struct.unpack("<4Q", raw))


def _split_chunks(xorb):
    """A chunk's header of 8 bytes has the version 0, the packed size, the compression and the unpacked size."""
    chunks = []
    position = 0
    while position < len(xorb) and xorb[position] == 0:
        end = position + 8 + int.from_bytes(xorb[position + 1 : position + 4], "little")
        chunks.append(xorb[position:end])
        position = end
    return chunks


def _unpack(chunk):
    compression = chunk[4]
    if compression == _UNCOMPRESSED:
        return chunk[8:]
    data = pa.decompress(chunk[8:], int.from_bytes(chunk[5:8], "little"), codec="lz4", asbytes=True)
    if compression != _GROUPED_LZ4:
        return data
    # Every fourth byte was put first, then every fourth from the second on, and so forth.
    ungrouped = bytearray(len(data))
    start = 0
    for offset in range(4):
        end = start + len(range(offset, len(data), 4))
        ungrouped[offset::4] = data[start:end]
        start = end
    return bytes(ungrouped)
