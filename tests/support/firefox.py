"""A minimal WebDriver BiDi client for an ordinary Firefox, which needs no separate driver."""

import json
import re
import shutil
import subprocess
from contextlib import closing, contextmanager

import pytest

TIMEOUT_S = 60
# These keep Firefox's background services off the network.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "app.normandy.enabled": False,
}


class FirefoxTab:
    def __init__(self, connection):
        self._connection = connection
        self._send_command("session.new", capabilities={})
        self._context = self._send_command("browsingContext.create", type="tab")["context"]

    def open_url(self, url):
        self._send_command(
            "browsingContext.navigate", context=self._context, url=url, wait="complete"
        )

    def evaluate_script(self, expression):
        """Return the value of `expression`, which may be a promise, through JSON."""
        result = self._send_command(
            "script.evaluate",
            expression=f"Promise.resolve({expression}).then(JSON.stringify)",
            target={"context": self._context},
            awaitPromise=True,
        )
        return json.loads(result["result"]["value"])

    def click_point(self, x, y):
        steps = [{"type": "pointerMove", "x": round(x), "y": round(y)}]
        steps += [{"type": name, "button": 0} for name in ("pointerDown", "pointerUp")]
        actions = [{"type": "pointer", "id": "mouse", "actions": steps}]
        self._send_command("input.performActions", context=self._context, actions=actions)

    def _send_command(self, method, **parameters):
        self._connection.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        response = json.loads(self._connection.recv())
        assert response["type"] == "success", response
        return response["result"]


@contextmanager
def open_firefox(profile_directory):
    """Yield a tab of a headless Firefox, or skip the test if there is none."""
    websocket = pytest.importorskip("websocket")
    if not (executable_path := shutil.which("firefox") or shutil.which("firefox-esr")):
        pytest.skip("requires firefox on the PATH")
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    (profile_directory / "user.js").write_text("".join(lines), encoding="utf-8")
    options = ["--headless", "--no-remote", "--remote-debugging-port=0", "--profile"]
    command = [executable_path, *options, profile_directory]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            matches = (re.search(r"listening on (ws://\S+)", line) for line in process.stderr)
            url = f"{next(filter(None, matches))[1]}/session"
            with closing(
                websocket.create_connection(url, TIMEOUT_S, suppress_origin=True)
            ) as connection:
                yield FirefoxTab(connection)
        finally:
            process.terminate()
