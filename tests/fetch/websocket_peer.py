"""Python's websockets as a peer: `serve` prints a port and echoes; a URL is checked as an echo."""

import asyncio
import sys

import websockets


async def echo(socket):
    async for message in socket:
        await socket.send(message)


async def serve():
    async with websockets.serve(echo, "127.0.0.1", 0, subprotocols=["v1"]) as server:
        print(server.sockets[0].getsockname()[1], flush=True)
        await asyncio.Future()


async def check(url):
    async with websockets.connect(url, subprotocols=["v1"]) as socket:
        for message in ["", "é€😀" * 9000, bytes(range(256)) * 4096, "ping"]:
            await socket.send(message)
            assert await socket.recv() == message
        await socket.send(["in ", "", "parts"])
        assert await socket.recv() == "in parts"
        await (await socket.ping(b"hello"))
        await socket.close(4002, "done")
        print(socket.subprotocol, socket.close_code)


asyncio.run(serve() if sys.argv[1] == "serve" else check(sys.argv[1]))
