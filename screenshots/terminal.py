"""Runs a program in a terminal emulator, and takes pictures of its screen."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from dataclasses import dataclass
from pathlib import Path

import pyte
from PIL import Image, ImageColor, ImageDraw, ImageFont

FONTS = Path(os.environ.get("FONTS", "/usr/share/fonts/truetype/dejavu"))
FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, MARGIN = 15, 9, 18, 10
PATIENCE = 90.0
NAMES = ["black", "red", "green", "brown", "blue", "magenta", "cyan", "white"]

# pyte knows no dim text, and the program strikes nothing through, so the one stands for the other.
pyte.graphics.TEXT[2] = "+strikethrough"


@dataclass(frozen=True)
class Palette:
    """The terminal's own colours."""

    text: str
    background: str
    named: list[str]

    def colour(self, name: str, default: str) -> tuple[int, ...]:
        plain = name.removeprefix("bright")
        code = self.named[NAMES.index(plain)] if plain in NAMES else default if name == "default" else name
        return ImageColor.getrgb(f"#{code}")


DARK = Palette("d4d9e1", "15181e", ["15181e", "ff6f6f", "7fcf8e", "efbd5a", "6c9ff5", "cfa4f5", "6cc8e8", "d4d9e1"])
LIGHT = Palette("272d36", "fbfbf9", ["272d36", "c21f2b", "19733a", "935a00", "0b4fb8", "7d3cc0", "0a7085", "aab1bb"])


class Terminal:
    def __init__(self, command: list[str], columns: int = 120, rows: int = 36, folder: str = ".") -> None:
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": folder,
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "LANG": "C.UTF-8",
            "USER": "sre",
        }
        self.process = subprocess.Popen(
            command, stdin=slave, stdout=slave, stderr=slave, env=environment, cwd=folder, start_new_session=True
        )
        os.close(slave)

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self.master], [], [], left)[0]:
                self.stream.feed(os.read(self.master, 1 << 16))

    def await_text(self, text: str) -> None:
        end = time.monotonic() + PATIENCE
        while not any(text in row for row in self.screen.display):
            if time.monotonic() > end:
                raise TimeoutError("\n".join([f"no {text!r} on:", *self.screen.display]))
            self.wait(0.1)
        self.wait(0.2)

    def press(self, keys: str) -> None:
        for key in keys:
            os.write(self.master, key.encode())
            self.wait(0.06)

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()

    def picture(self, palette: Palette = DARK) -> Image.Image:
        fonts = [ImageFont.truetype(FONTS / f"DejaVuSansMono{face}.ttf", FONT_SIZE) for face in ("", "-Bold")]
        size = (self.screen.columns * CELL_WIDTH + 2 * MARGIN, self.screen.lines * CELL_HEIGHT + 2 * MARGIN)
        image = Image.new("RGB", size, palette.colour(self.screen.buffer[0][0].bg, palette.background))
        draw = ImageDraw.Draw(image)
        for row in range(self.screen.lines):
            for column in range(self.screen.columns):
                cell = self.screen.buffer[row][column]
                ink, paper = palette.colour(cell.fg, palette.text), palette.colour(cell.bg, palette.background)
                if cell.strikethrough:
                    ink = tuple((3 * own + 2 * behind) // 5 for own, behind in zip(ink, paper))
                if cell.reverse:
                    ink, paper = paper, ink
                x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
                draw.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), paper)
                draw.text((x, y), cell.data, ink, fonts[cell.bold])
                if cell.underscore:
                    draw.line((x, y + CELL_HEIGHT - 2, x + CELL_WIDTH, y + CELL_HEIGHT - 2), ink)
        return image
