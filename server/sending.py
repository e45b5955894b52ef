"""Writing responses: small bodies in one write, large ones in pieces."""

import asyncio
import io
import time
from email.utils import formatdate
from typing import BinaryIO

from aiohttp import HttpVersion11, web

from .codecs import Codec, Compressor
from .emulation import Channel, Transfer
from .source import SMALL_BODY, FileChangedError, Source, Variant

CONFIG_HEADER = "X-Driftbed-Config"
CACHE_HEADER = "X-Driftbed-Cache"

_STALLED_S = 60
_PIECE = 4 * SMALL_BODY


def labels(config: str, hit: bool) -> dict[str, str]:
    return {CONFIG_HEADER: config, CACHE_HEADER: "hit" if hit else "miss"}


class _AlreadySent(web.StreamResponse):
    """Tells aiohttp that the response is on the wire, and that the connection stays open."""

    keep_alive = True

    async def prepare(self, request: web.BaseRequest) -> None:
        pass

    async def write_eof(self, data: bytes = b"") -> None:
        pass


async def _flush(request: web.BaseRequest) -> None:
    """Wait until the operating system has taken the last byte."""
    transport = request.transport
    if transport and transport.get_write_buffer_size():
        transport.set_write_buffer_limits(0)
        async with asyncio.timeout(_STALLED_S):
            await request.writer.drain()


class Sender:
    def __init__(self, link: Channel | None) -> None:
        self._link = link
        self._sent = _AlreadySent()
        self._openings: dict[tuple[str, bool], bytes] = {}
        self._second = 0

    def _opening(self, config: str, hit: bool) -> bytes:
        if (second := int(time.time())) != self._second:
            self._second, self._openings = second, {}
        opening = self._openings.get((config, hit))
        if opening is None:
            headers = {"Date": formatdate(second, usegmt=True), **labels(config, hit)}
            lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
            opening = self._openings[config, hit] = f"HTTP/1.1 200 OK\r\n{lines}".encode()
        return opening

    async def whole(
        self, request: web.BaseRequest, variant: Variant, body: bytes, config: str, hit: bool
    ) -> web.StreamResponse:
        """Send a small body with status 200."""
        if request.method != "GET" or request.version != HttpVersion11 or not request.keep_alive:
            response = web.Response(body=body, headers=variant.headers | labels(config, hit))
            return await self.finished(request, response, len(body) if request.method == "GET" else 0)
        if self._link:
            await self._link.carry(len(body))
        transport = request.transport
        if transport is None or transport.is_closing():
            raise ConnectionResetError
        # aiohttp's Response would spend more time on the headers than all the rest takes.
        opening = self._opening(config, hit)
        transport.write(
            b"%b%bContent-Length: %d\r\n\r\n%b" % (opening, variant.rendered_headers, len(body), body)
        )
        if transport.get_write_buffer_size():
            await _flush(request)
        return self._sent

    async def finished(
        self, request: web.BaseRequest, response: web.StreamResponse, size: int = 0
    ) -> web.StreamResponse:
        """Send a response that is ready."""
        if self._link:
            await self._link.carry(size)
        await response.prepare(request)
        await response.write_eof()
        await _flush(request)
        return response

    async def stream(self, request: web.BaseRequest, response: web.StreamResponse, pieces: "Pieces") -> int:
        """Send a body of any size in bounded memory. Returns the bytes sent."""
        if request.method == "HEAD":
            await self.finished(request, response)
            return 0
        link = Transfer(self._link) if self._link else None
        sent = 0
        await response.prepare(request)
        # The next piece is prepared while this one is on the link.
        coming = asyncio.ensure_future(pieces.next())
        try:
            while (piece := await coming) is not None:
                ready_at = pieces.ready_at
                coming = asyncio.ensure_future(pieces.next())
                if link:
                    await link.carry(len(piece), ready_at)
                async with asyncio.timeout(_STALLED_S):
                    await response.write(piece)
                sent += len(piece)
        except FileChangedError:
            # The headers are out, so all that can say "this body is not whole" is a cut connection.
            raise ConnectionResetError from None
        finally:
            await asyncio.gather(coming, return_exceptions=True)
        await response.write_eof()
        await _flush(request)
        return sent


class Pieces:
    """A stretch of a file, read piece by piece and compressed on the way."""

    def __init__(
        self,
        file: BinaryIO,
        length: int,
        codec: Codec | None,
        source: Source | None = None,
        origin: Channel | None = None,
    ) -> None:
        """`source` and `origin` are given if the file is the origin's own, and not a cache's copy."""
        self._file = file
        self._left = length
        self._compressor: Compressor | None = codec.compressor() if codec else None
        self._source = source
        self._origin = Transfer(origin) if origin else None
        self._needs_thread = bool(codec) or not isinstance(file, io.BytesIO)
        self._started = self.ready_at = time.perf_counter()
        self._done = False

    async def next(self) -> bytes | None:
        if self._done:
            return None
        size = min(self._left, SMALL_BODY if self._origin or self._compressor else _PIECE)
        if self._origin:
            await self._origin.carry(size, self._started)
        piece = await asyncio.to_thread(self._read, size) if self._needs_thread else self._read(size)
        if self._origin or self._needs_thread:
            self.ready_at = time.perf_counter()
        return piece

    def _read(self, size: int) -> bytes:
        piece = self._file.read(size)
        self._left -= size
        self._done = not self._left
        if len(piece) != size:
            raise FileChangedError
        if self._done and self._source:
            self._source.check_unchanged(self._file)
        if self._compressor:
            piece = self._compressor.compress(piece) + (self._compressor.flush() if self._done else b"")
        return piece
