"""As much of the Hugging Face Hub as `datasets` needs to load one folder, on loopback."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

COMMIT = "a" * 40


@contextmanager
def hub_with(name, folder):
    """Gives its address."""
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    entries = [
        {"type": "file", "path": path, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
        for path, data in files.items()
    ]

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            asked = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()).get("paths", [])
            path = urlsplit(self.path).path.rstrip("/")
            api, last = f"/api/datasets/{name}", path.rpartition("/")[2]
            if path.startswith(f"/datasets/{name}/resolve/") and last in files:
                self.reply(200, files[last])
            elif path in (f"{api}/tree/{COMMIT}", f"{api}/tree/main"):
                self.reply(200, json.dumps(entries).encode())
            elif path.startswith(f"{api}/paths-info/"):
                self.reply(200, json.dumps([it for it in entries if it["path"] in asked]).encode())
            elif path == api or path.startswith(f"{api}/revision/"):
                self.reply(200, json.dumps({"id": name, "sha": COMMIT}).encode())
            else:
                self.reply(404, b"{}", "EntryNotFound" if name in path else "RepoNotFound")

        def reply(self, status, body, error=""):
            self.send_response(status)
            headers = {"Content-Length": len(body), "X-Repo-Commit": COMMIT, "X-Error-Code": error}
            for header, value in (headers | {"ETag": hashlib.sha1(body).hexdigest()}).items():
                self.send_header(header, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        do_GET = do_HEAD = do_POST = answer  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
