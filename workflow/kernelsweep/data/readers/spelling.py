"""How people spell numbers and missing values. The patterns suit both `re` and Arrow."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

# Only these mean "missing" among categories, where "none", "-" or "Na" may well be a level.
NO_CATEGORY = r"(?:|NA|na|NaN|nan|(?i:n/a|null|<na>|#[a-z/0]+[!?]|#n/a|#nv)|\?+|\.+)"
NO_NUMBER = rf"(?i:{NO_CATEGORY}|n\.a\.?|none|missing|[-–—*_:]+)"
GROUPING = "[ '’\u00a0\u202f]"
UNIT = "[%$€£¥]"
OTHER_MARK = {".": ",", ",": "."}


def _number(decimal: str) -> str:
    thousands = f"(?:[{OTHER_MARK[decimal]}]|{GROUPING})"
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+)"
    digits = f"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return f"[-+−]?(?:{digits}(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))"


NUMBER = {decimal: _number(decimal) for decimal in ".,"}
_READS_WITH = {decimal: re.compile(pattern).fullmatch for decimal, pattern in NUMBER.items()}
_WITH_UNIT = re.compile(f"(?:-?{UNIT} ?)?(?:{NUMBER['.']}|{NUMBER[',']})(?:\\s?{UNIT})?")
_NO_NUMBER = re.compile(NO_NUMBER)


class Notation(NamedTuple):
    """A file's decimal mark, and whether it is sure enough for the other to group thousands."""

    decimal: str = "."
    certain: bool = False


@lru_cache(4096)
def is_number(cell: str) -> bool:
    return _WITH_UNIT.fullmatch(cell) is not None


@lru_cache(4096)
def is_word(cell: str) -> bool:
    """Neither a number nor the lack of one."""
    return not is_number(cell) and _NO_NUMBER.fullmatch(cell) is None


def infer_notation(cells: Iterable[str], delimiter: str) -> Notation:
    """Go by the cells that read only one way, such as 0.5 or 12,75, and else by the delimiter."""
    readings = ([mark for mark in ".," if _READS_WITH[mark](cell)] for cell in set(cells))
    shown = {marks[0] for marks in readings if len(marks) == 1}
    if len(shown) != 1:
        return Notation("," if delimiter == ";" else ".")
    decimal = shown.pop()
    # Between commas, a quoted "1,2" may be a list, which must not turn 1.234 into 1234.
    return Notation(decimal, certain=decimal != delimiter)
