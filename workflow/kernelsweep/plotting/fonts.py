"""Finding the font that a user names, and fonts for the characters that it lacks."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from kernelsweep.common.wording import listing, suggest

USUAL_FONT = "DejaVu Sans"  # It ships with matplotlib, so every machine draws the same.
_GENERIC = ("serif", "sans-serif", "monospace")


@cache
def require_font(name: str) -> None:
    def known() -> set[str]:
        return {*_GENERIC, *(each.name for each in font_manager.fontManager.ttflist)}

    if name not in known():
        for font in _installed():  # Matplotlib's own list is made once, and goes stale.
            font_manager.fontManager.addfont(os.fsdecode(font.fname))
    if name.lower() not in map(str.lower, known()):
        raise ValueError(f"no font {name!r} is installed; {suggest(name, sorted(known())[:200])}")


def cover(figure: Figure) -> list[str]:
    """Give each text more fonts where its own lack some of it. Returns a note if none has it."""
    absent = set[str]()
    for text in figure.findobj(Text):
        if not text.get_text().isascii():
            own = tuple(text.get_fontfamily())
            found = {
                each: _family_with(each, own) for each in text.get_text() if each.isprintable()
            }
            text.set_fontfamily(list(dict.fromkeys([*own, *filter(None, found.values())])))
            absent |= {each for each, family in found.items() if not family}
    advice = "Install one that has them, such as Noto Sans CJK, and name it in `font`."
    return [f"no font here has {listing(sorted(absent), 5)}. {advice}"] if absent else []


def pdf_font_type(figure: Figure) -> int:
    """Journals ask for 42, but matplotlib embeds PostScript outlines wrongly as that."""
    families = {family for text in figure.findobj(Text) for family in text.get_fontfamily()}
    tables = (_font_of(family).get_sfnt_table("maxp") for family in families)
    return 42 if all(table and table["version"] >= (1, 0) for table in tables) else 3


def _font_of(family: str) -> FT2Font:
    return font_manager.get_font(
        font_manager.findfont(font_manager.FontProperties(family=[family]))
    )


@cache
def _family_with(character: str, families: tuple[str, ...]) -> str | None:
    for family in families:
        if _font_of(family).get_char_index(ord(character)):
            return family
    for font in _installed():
        if font.get_char_index(ord(character)):
            font_manager.fontManager.addfont(os.fsdecode(font.fname))
            return font.family_name
    return None


@cache
def _installed() -> list[FT2Font]:
    """Upright sans-serif fonts come first, to match the usual one."""

    def opened() -> Iterator[FT2Font]:
        for path in sorted(font_manager.findSystemFonts()):
            with suppress(RuntimeError, OSError):  # Such as a font of bitmaps.
                if (font := FT2Font(path)).scalable and "LastResort" not in font.postscript_name:
                    yield font

    return sorted(opened(), key=lambda f: (f.style_name != "Regular", "Sans" not in f.family_name))
