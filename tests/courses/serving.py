"""Runs course servers and PostgreSQL on loopback, and calls a server as its page does."""

import json
import os
import shutil
import socket
import ssl
import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from secrets import token_hex

import httpx2

import servers
from eshkol_courses.accounts import Accounts
from eshkol_courses.database import Database


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def postgres_folder():
    """Where its programs are, if it is installed. Debian keeps them off the PATH."""
    debian = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    found = shutil.which("initdb") or debian
    return Path(found).resolve().parent if found else None


class Postgres:
    """A context manager. `database()` makes an empty one, and gives its URL."""

    def __enter__(self):
        self._folder, self.port = Path(tempfile.mkdtemp(prefix="eshkol-pg-")), free_port()
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        self.run("initdb", "-D", "data", "-U", "eshkol", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def run(self, program, *arguments):
        command = [postgres_folder() / program, *arguments]
        options = {"cwd": self._folder, "user": self._user, "env": os.environ | {"LC_ALL": "C"}}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr

    def start(self):
        # Only its processes are ever killed, so it need not wait for the disk.
        flags = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync=off"
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", flags)

    def crash(self):
        """With no checkpoint, so that the next start must recover."""
        self.run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def database(self):
        name = f"d{token_hex(4)}"
        self.run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "eshkol", name)
        return f"postgresql://eshkol@127.0.0.1:{self.port}/{name}"


class Server(servers.Server):
    """`eshkol serve courses`, as a context manager that ends in a kill -9."""

    def __init__(self, database, *flags, env=None):
        self.database, self._held = database, ExitStack()
        self.scratch = Path(self._held.enter_context(tempfile.TemporaryDirectory()))
        env = {"TMPDIR": str(self.scratch), **(env or {})}
        super().__init__("courses", f"--database={database}", *flags, env=env)

    def __exit__(self, *_):
        super().__exit__()
        self._held.close()

    @property
    def url(self):
        return f"http://{self.address}"

    @cached_property
    def accounts(self):
        """As the operator reaches them."""
        return Accounts(self._held.enter_context(closing(Database(self.database))))

    def lead_link(self, name):
        return self.accounts.invite_lead(name)[0]

    def lead(self, name="Lead"):
        """A lead whom the operator has invited, signed in."""
        return Browser(self).join(self.lead_link(name))


class Browser:
    """One person's. Set `server` to reach another replica, with the same cookies."""

    def __init__(self, server):
        self.server = server
        no_roots = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # they are slow to load, and unused
        self.http = httpx2.Client(timeout=120, trust_env=False, verify=no_roots)

    def get(self, path, **options):
        return self.http.get(self.server.url + path, **options)

    def post(self, path, message=None, status=200, **options):
        """The reply's JSON. With `status` None, the reply itself, whatever it is."""
        body = message if isinstance(message, bytes) else json.dumps(message or {})
        reply = self.http.post(self.server.url + path, content=body, **options)
        if status is None:
            return reply
        assert reply.status_code == status, reply.text + self.server.log()
        return reply.json()

    def home(self, path, status=200, **message):
        return self.post(f"/home/api/{path}", message, status)

    def join(self, link):
        self.home("link/use", token=link.partition("#")[2])
        return self

    def course(self, name="Biology"):
        return self.home("courses/make", name=name)["id"]

    def invite(self, course, name, role="marker"):
        """That person's browser, signed in."""
        link = self.home(f"courses/{course}/invite", name=name, role=role)["link"]
        return Browser(self.server).join(link)

    def exam(self, course, file=None, title="Midterm"):
        """A new one, with the answers in `file`."""
        tab = self.tab(self.home(f"courses/{course}/add-exam", title=title)["id"])
        if file:
            tab.open(file)
        return tab

    def tab(self, exam):
        return Tab(self, exam)


class Tab:
    """An exam's page, in one person's browser."""

    def __init__(self, browser, exam):
        self.browser, self.id, self.api = browser, exam, f"/exams/{exam}/api"

    def call(self, path, status=200, **message):
        return self.browser.post(f"{self.api}/{path}", message, status)

    def ask(self, path, status=200, question=None, **message):
        """About the present download. `question` is a position in the file."""
        state = self.call("state")
        named = {} if question is None else {"question": state["questions"][question]["key"]}
        return self.call(path, status, download=state["download"], **named, **message)

    def act(self, action, question=0, status=200, **values):
        seen = self.call("state")["revision"]
        return self.ask("act", status, question, action=action, values=values, seen=seen, tab="t")

    def upload(self, name, content):
        return self.browser.post(f"{self.api}/upload", content, params={"name": name})

    def open(self, file, status=200, **more):
        name = self.upload(file.name, file.read_bytes())
        return self.call("open", status, name=name, carry_on=True, **more)

    def export(self, format, **wishes):
        """The content of the first file."""
        found = self.ask("export", format=format, **wishes)["files"][0]
        return self.browser.get(f"{self.api}/{found['address']}").raise_for_status().content


@contextmanager
def replicas(database, *flags, count=2):
    """They start together."""
    started = [Server(database, *flags) for _ in range(count)]
    try:
        yield [server.wait() for server in started]
    finally:
        for server in started:
            server.__exit__()
