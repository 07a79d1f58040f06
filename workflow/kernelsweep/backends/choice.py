"""Which back end does the work: `active.get()`."""

from contextvars import ContextVar

from kernelsweep.backends.cpu import engine
from kernelsweep.backends.protocol import Backend

active: ContextVar[Backend] = ContextVar("backend", default=engine)
