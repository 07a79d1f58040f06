"""One progress bar, in place of Snakemake's several lines for each job."""

import logging
import sys

from tqdm import tqdm


class Progress(logging.Filter):
    """A filter for Snakemake's logger. Warnings and its own errors pass through."""

    def __init__(self, logger: logging.Logger) -> None:
        super().__init__()
        logger.addFilter(self)
        self._bar = tqdm(desc="jobs", unit="job", leave=False, disable=None, delay=0.1)
        self._tenths = 0

    def filter(self, record: logging.LogRecord) -> bool:
        if (done := getattr(record, "done", 0)) and (total := getattr(record, "total", 0)):
            self._show(done, total)
        # The run ends with each failure's cause. Snakemake's account of it would bury that.
        event = getattr(getattr(record, "event", None), "value", "")
        is_of_job = event == "job_error" or "CalledProcessError" in str(record.msg)
        return record.levelno >= logging.WARNING and not is_of_job

    def close(self) -> None:
        self._bar.close()

    def _show(self, done: int, total: int) -> None:
        if not self._bar.disable:
            self._bar.total = total
            self._bar.update(done - self._bar.n)
        elif 10 * done // total > self._tenths:  # In a log file, a line now and then.
            self._tenths = 10 * done // total
            print(f"{done} of {total} jobs done ({done / total:.0%})", file=sys.stderr)
