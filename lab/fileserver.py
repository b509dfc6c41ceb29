"""Serves a folder on the hub over HTTP and HTTPS: `python -m lab.fileserver FOLDER CERTIFICATE KEY`."""

import ssl
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from lab.network import HUB


class Server(ThreadingHTTPServer):
    # Every host of a fleet asks at once.
    request_queue_size = 1024


def serve(folder: str, certificate: str, key: str) -> None:
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    secure = Server((HUB, 443), handler)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    secure.socket = context.wrap_socket(secure.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=secure.serve_forever).start()
    Server((HUB, 80), handler).serve_forever()


if __name__ == "__main__":
    serve(*sys.argv[1:])
