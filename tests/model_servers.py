"""Model servers on loopback: the real Ollama and llama-server, and a scripted one for faults and hosted APIs."""

import json
import os
import signal
import socket
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import TOOLS, need

from deixis.models import apis
from deixis.models.chat import Miss, Tier

OLLAMA, LLAMA = TOOLS / "ollama/bin/ollama", TOOLS / "llama/bin/llama-server"


def weights(size):
    return TOOLS / f"gguf/smollm2-{size}.gguf"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Process:
    """A real server, which can be stopped and started again on the same port."""

    def __init__(self, argv, tier, env=None):
        self.argv, self.tier, self.env, self.process = argv, tier, env, None

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.argv, env=self.env, start_new_session=True, **quiet)
        end = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < end:
            with suppress(Miss):
                apis.served(self.tier, 5)
                return self
            time.sleep(0.1)
        self.stop()
        raise RuntimeError(f"{self.argv[0]} did not start")

    def stop(self):
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)  # its model runners too
            self.process.wait()
            self.process = None


def ollama(home, sizes=("135M",), threads=1):
    """A running Ollama that serves each size as "smollm2-SIZE"."""
    need(OLLAMA.exists() and all(weights(size).exists() for size in sizes), "Ollama and SmolLM2")
    host = f"127.0.0.1:{free_port()}"
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    model = f"smollm2-{sizes[0]}".lower()
    tier = Tier(name="ollama", api="ollama", url=f"http://{host}", model=model, options={"num_thread": threads})
    server = Process([OLLAMA, "serve"], replace(tier, connect_timeout=5), env).start()
    try:
        for size in sizes:
            if f"smollm2-{size}:latest".lower() not in apis.served(server.tier, 30):
                (home / "Modelfile").write_text(f"FROM {weights(size)}\n")
                create = [OLLAMA, "create", f"smollm2-{size}".lower(), "-f", home / "Modelfile"]
                subprocess.run(create, env=env, check=True, capture_output=True)
    except BaseException:
        server.stop()
        raise
    return server


def llama_server():
    need(LLAMA.exists() and weights("135M").exists(), "llama-server and SmolLM2")
    port = free_port()
    argv = [
        LLAMA,
        "-m",
        weights("135M"),
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "-c",
        "1024",
        "-np",
        "1",
        "-t",
        "1",
    ]
    tier = Tier(name="llama", api="openai", url=f"http://127.0.0.1:{port}/v1", model="smollm2", connect_timeout=5)
    return Process(argv, tier).start()


HANG, TRICKLE, DROP = object(), object(), object()


class Scripted(ThreadingHTTPServer):
    """Speaks both APIs. Each chat gets the next of `replies`, the last one for ever.

    A reply is a text, (status, body), HANG, TRICKLE, DROP, or a function from the request to one of those.
    """

    def __init__(self, *replies, port=0, tls=None):
        super().__init__(("127.0.0.1", port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.replies, self.requests, self.headers, self.models = list(replies), [], [], ["scripted"]
        self.stopped = threading.Event()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def tier(self, name="scripted", api="openai", **more):
        url = self.url + ("/v1" if api == "openai" else "")
        return Tier(name=name, api=api, url=url, model="scripted", **({"connect_timeout": 5} | more))

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        names = [{"name": name, "id": name} for name in self.server.models]
        self._send(200, {"models": names, "data": names})

    def do_POST(self):
        server, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not request["messages"]:
            return self._send(200, {"done_reason": "load"})
        server.requests.append(request)
        server.headers.append(dict(self.headers))
        reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
        reply = reply(request) if callable(reply) else reply
        if reply is HANG:
            server.stopped.wait()
        elif reply is TRICKLE:
            with suppress(OSError):
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                while not server.stopped.wait(0.02):
                    self.wfile.write(b" ")
        elif isinstance(reply, str):
            message = {"message": {"role": "assistant", "content": reply}}
            self._send(200, message if self.path == "/api/chat" else {"choices": [message]})
        elif reply is not DROP:
            self._send(*reply)

    def _send(self, status, body):
        raw = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(raw)))
            self.end_headers()
            self.wfile.write(raw)
