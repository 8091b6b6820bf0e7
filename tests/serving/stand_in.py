"""The real runtime and dispatcher around work that a test steers, by the first text of a call."""

import asyncio
import os
import sys
import time
from pathlib import Path
from unittest import mock

import servers
from eshkol.v1 import embedder_pb2 as pb
from eshkol_common.errors import InputError
from eshkol_serving.cancellation import checkpoint
from eshkol_serving.launch import launch
from eshkol_serving.settings import ServerSettings


def start(*flags, env=None):
    command = [sys.executable, "-m", "serving.stand_in"]
    paths = {"PYTHONPATH": os.pathsep.join([str(Path(servers.__file__).parent), *sys.path])}
    with mock.patch.object(servers, "ESHKOL", command):
        usual = ["--max-calls=2", "--http-listen=127.0.0.1:0"]
        return servers.Server("stand-in", *usual, *flags, env=paths | (env or {}))


def _build(_):
    from eshkol_serving.server import Application

    deaths = []

    def work(request):
        order, _, argument = request.texts[0].partition(" ")
        if order == "raise":
            raise ValueError(argument)
        if order == "refuse":
            raise InputError(f"answer {argument!r} is odd", "odd_answer", answer=argument, limit=3)
        if order == "die":
            deaths.append(True)
        if order in ("spin", "check"):  # until the file is deleted
            Path(argument).touch()
            deadline = time.monotonic() + 60
            while Path(argument).exists() and time.monotonic() < deadline:
                sum(range(10_000))
                if order == "check":
                    checkpoint()
        return pb.EmbedTextsResponse(vectors=bytes(4), model=pb.Model(dimension=1))

    async def embed(request):
        if request.texts[0].startswith("forget "):  # asyncio logs an exception that nobody took
            asyncio.get_running_loop().create_future().set_exception(ValueError(request.texts[0]))
        if not request.texts[0].startswith(("spin ", "check ")):
            return work(request)
        from eshkol_clusterer.api.dispatch import Dispatcher  # slow, and few tests need it

        return await Dispatcher(None, 1).plain(work)(request)

    service = pb.DESCRIPTOR.services_by_name["EmbedderService"]
    return Application({service: {"EmbedTexts": embed, "GetModel": embed}}, lambda: not deaths)


if __name__ == "__main__":
    sys.exit(launch("stand-in", ServerSettings, _build, 0, sys.argv[3:]))
