"""Headless Chromium on files, driven through its DevTools pipe. It can resolve no host."""

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess

from harness import HANG_SECONDS

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    # The sandbox cannot start as root or in most containers, and the pages are the tests' own.
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-extensions",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]

KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowDown": 40}


class Browser:
    """One tab. `complaints` has the page's exceptions, and `requests` all that it asked for."""

    def __init__(self, profile):
        (commands, self.commands), (self.replies, replies) = os.pipe(), os.pipe()

        def connect():
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (commands, replies)]
            os.dup2(ends[0], 3)
            os.dup2(ends[1], 4)

        self.process = subprocess.Popen(
            [CHROMIUM, *FLAGS, f"--user-data-dir={profile}", "about:blank"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"HOME": str(profile)},
            preexec_fn=connect,
            close_fds=False,
        )
        os.close(commands)
        os.close(replies)
        self.unread, self.events, self.session, self.sent = b"", [], {}, 0
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ["Page", "Runtime", "Network", "Log"]:
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1280, 800)

    def close(self):
        """Chromium ends when its pipe does."""
        os.close(self.commands)
        try:
            self.process.wait(HANG_SECONDS)
        finally:
            self.process.kill()
            os.close(self.replies)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.replies], [], [], HANG_SECONDS)[0], "Chromium hangs"
            chunk = os.read(self.replies, 1 << 20)
            assert chunk, "Chromium has ended"
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def send(self, method, **params):
        self.sent += 1
        command = {"id": self.sent, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(command).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.sent:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    @property
    def complaints(self):
        errors = [log for log in self.seen("Log.entryAdded") if log["entry"]["level"] == "error"]
        return errors + self.seen("Runtime.exceptionThrown", "Page.javascriptDialogOpening")

    @property
    def requests(self):
        return [sent["request"]["url"] for sent in self.seen("Network.requestWillBeSent")]

    def open(self, path, fragment=""):
        for url in ["about:blank", path.as_uri() + fragment]:
            self.events.clear()
            self.send("Page.navigate", url=url)
            while not self.seen("Page.loadEventFired"):
                self.receive()

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.send("Emulation.setEmulatedMedia", features=features)

    def evaluate(self, script):
        reply = self.send(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def each(self, selector, expression="node.textContent"):
        nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{nodes}.map((node) => {expression})")

    def text(self, selector):
        [text] = self.each(selector)
        return text

    def press(self, *keys):
        for key in keys:
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            text = key if len(key) == 1 else "\r" if key == "Enter" else ""
            self.send("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.send("Input.dispatchKeyEvent", type="keyUp", **event)

    def click(self, selector):
        box = self.each(selector, "node.getBoundingClientRect().toJSON()")[0]
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for step in ["mousePressed", "mouseReleased"]:
            self.send("Input.dispatchMouseEvent", type=step, button="left", clickCount=1, **place)

    def choose(self, selector, value):
        event = "new Event('input', {bubbles: true})"
        self.each(selector, f"(node.value = {json.dumps(value)}, node.dispatchEvent({event}))")

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))
