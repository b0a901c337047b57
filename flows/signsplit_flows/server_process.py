"""A Prefect server on loopback that lives exactly as long as its standard input stays open.

However the parent ends, the pipe closes, so this process is never left behind. It prints its port
once it is ready. Usage: `python -m signsplit_flows.server_process temporary|lasting PORT`.
"""

import gc
import os
import socket
import sys
import threading
import time

_SHUTDOWN_SECONDS = 10


def main(lasting: bool, port: int) -> None:
    parent_gone = threading.Event()
    threading.Thread(target=_watch_parent, args=(parent_gone,), daemon=True).start()
    listener = socket.create_server(("127.0.0.1", port))
    port = listener.getsockname()[1]
    os.environ.update(
        DO_NOT_TRACK="1",
        PREFECT_SERVER_ANALYTICS_ENABLED="false",
        PREFECT_UI_API_URL="/api",
        # Otherwise any web page that the user opens could call this server.
        PREFECT_SERVER_CORS_ALLOWED_ORIGINS=f"http://127.0.0.1:{port}",
    )
    # Start-up makes millions of objects and frees next to none.
    gc.disable()
    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    home = get_current_settings().home
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Two servers that create or migrate one database at once can break it.
    starting = FileLock(home / "signsplit-server.lock")

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            with starting:
                await super().startup(sockets)
            gc.freeze()
            gc.enable()
            if self.started:
                print(port, flush=True)

        async def on_tick(self, counter: int) -> bool:
            return await super().on_tick(counter) or parent_gone.is_set()

    app = create_app(ephemeral=not lasting)
    Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=2)).run([listener])
    os._exit(0)  # Tearing down the interpreter would take another second.


def _watch_parent(parent_gone: threading.Event) -> None:
    os.read(sys.stdin.fileno(), 1)
    parent_gone.set()
    time.sleep(_SHUTDOWN_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    main(sys.argv[1] == "lasting", int(sys.argv[2]))
