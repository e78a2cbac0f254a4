"""Walks through the demo in the given binary, and saves the pictures and the animation beside this file."""

import sys
import tempfile
from pathlib import Path

from PIL import Image
from terminal import Terminal

HERE = Path(__file__).parent
NOTE = "AThis is the known race.\rOne restart so far, so we carry on.\x04"

# The name of a picture, the keys that lead to it, and text that shows when it is there.
STOPS = [
    ("triage", "1", "─ Why"),
    ("finding", "/SafeToSkip\r\r", "Stack:"),
    ("logs", "pz", "goroutine"),
    ("related", "1\x1bgu", "These depend on it"),
    ("diff", "H\r", "Changed by"),
    ("kind", ":deploy\r", "UP-TO-DATE"),
    ("usage", "t", "%LIM"),
    ("search", "Fforbidden|timed out|fatal error\r", " logs ─"),
    ("pods", "2", "NAMESPACE"),
    ("upgrade", "5", "Waiting for"),
    ("fleet", "6", "Add-ons"),
    ("timeline", f"1/SafeToSkip\r{NOTE}\x1b4", "Note by"),
]


def save(picture: Image.Image, name: str) -> None:
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(HERE / f"{name}.png", optimize=True)


def main(binary: str, folder: str) -> None:
    terminal = Terminal([binary, "demo", "--theme", "dark"], 120, 32, folder)
    frames: list[tuple[Image.Image, int]] = []
    for text in ["Findings", "SafeToSkipApply", "cache sync", "exec format error", "transitionCSVState"]:
        terminal.await_text(text)
        frames.append((terminal.picture(), 1000))
    terminal.await_text("6 of 240 clusters")
    for name, keys, text in STOPS:
        terminal.press(keys)
        terminal.await_text(text)
        frames.append((terminal.picture(), 2600))
        save(frames[-1][0], name)
    terminal.close()

    small = Terminal([binary, "demo", "--theme", "light"], 80, 24, folder)
    small.await_text("transitionCSVState")
    save(small.picture(), "light-80x24")
    small.close()

    pictures = [picture.quantize(128, Image.Quantize.MAXCOVERAGE) for picture, _ in frames]
    durations = [milliseconds for _, milliseconds in frames]
    pictures[0].save(HERE / "demo.gif", save_all=True, append_images=pictures[1:], duration=durations, loop=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(str(Path(sys.argv[1]).resolve()), scratch)
