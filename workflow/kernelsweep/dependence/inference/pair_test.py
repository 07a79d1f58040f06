"""The test of one pair, with all that there is to say about it."""

from typing import NamedTuple

from kernelsweep.common.blas import serial_blas
from kernelsweep.dependence.inference.tester import Drawn, Tester, TestOptions
from kernelsweep.dependence.question import Question

_SMALL = 0.01  # A cautious p-value this small needs no second opinion.


class Outcome(NamedTuple):
    pvalue: float
    name: str  # Such as "999 permutations".
    method: str
    doubt: str
    drawn: Drawn
    statistic: str  # What the drawn values are.


def run_test(question: Question, options: TestOptions) -> Outcome:
    """Raises `UndefinedError` where no test is valid."""
    tester, pair = Tester(question, options), (0, 1)
    with serial_blas:
        design = tester.design(*pair)
        count = int(min(tester.wanted, tester.most(design)))
        [drawn] = tester.drawing([pair], design)(range(count + 1))
    pvalue, doubt = drawn.reaching(drawn.values[0]) / (count + 1), design.doubt
    if design.may_be_sorted and pvalue > _SMALL:
        plain = run_test(question, options._replace(exchangeable=True)).pvalue
        if plain < pvalue / 2:
            other = "if the rows are independent and merely sorted, `exchangeable` (--exchangeable)"
            doubt = "; ".join(filter(None, [doubt, f"{other} gives p = {plain:.3g}"]))
    in_z = "Pooled z-score" if tester.pools(pair) else "z-score"
    statistic = "Unbiased CKA" if tester.is_plain(pair, design) else in_z
    return Outcome(pvalue, *tester.method(pair, design, count), doubt, drawn, statistic)
