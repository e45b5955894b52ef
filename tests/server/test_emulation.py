import asyncio
import time

import pytest

from driftbed.server.emulation import Channel, PollingLoop, new_event_loop


@pytest.mark.parametrize("make_loop", [PollingLoop, lambda: new_event_loop(precise_timers=True)])
def test_a_wait_is_never_cut_short_by_other_traffic(make_loop):
    async def echo(reader, writer):
        while line := await reader.readline():
            writer.write(line)
        writer.close()

    async def waits():
        lengths = []
        for size in (300, 4000, 60_000):
            began = time.perf_counter()
            await Channel(0, 1e-6).carry(size)
            lengths.append((time.perf_counter() - began) / (size * 1e-6))
        return lengths

    async def main():
        async with await asyncio.start_server(echo, "127.0.0.1", 0) as server:
            reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            waiting = asyncio.create_task(waits())
            while not waiting.done():
                writer.write(b"ping\n")
                assert await reader.readline() == b"ping\n"
            writer.close()
            return waiting.result() + await waits()

    with asyncio.Runner(loop_factory=make_loop) as runner:
        assert min(runner.run(main())) > 0.99
