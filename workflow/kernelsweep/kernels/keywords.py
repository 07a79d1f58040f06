"""The keywords that public functions share: their documentation, and the check for typos.

No artifact's name covers this module, so editing it recomputes nothing.
"""

import functools
import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar, cast

from kernelsweep.common.devices import MEANING
from kernelsweep.common.wording import suggest
from kernelsweep.kernels.catalogue import KERNELS, PARAMETERS, takers

Public = TypeVar("Public", bound=Callable[..., Any])

_ROWS = "array-like", "A row for each sample: an array, Series, DataFrame or tensor."
_SIGMA = (
    'A rule ("median", "mean", "scott" or "silverman"), a number, one for each column with shape '
    "(d,), or one for each row with shape (n, 1)."
)
_GLOSSARY = {
    "X": _ROWS,
    "Y": _ROWS,
    "kernel": (
        "str or function",
        f"One of {', '.join(f'`{name}`' for name in KERNELS)}. Or `f(A, B)`, "
        "which returns the len(A) × len(B) values and is called a tile at a time.",
    ),
    "kernel_y": ("str or function", "Y's kernel, where it differs from X's."),
    "sigma": ("str, float or array", f"The bandwidth; by default, the median rule. {_SIGMA}"),
    "sigma_x": ("str, float or array", f"X's bandwidth. {_SIGMA}"),
    "sigma_y": ("str, float or array", "Y's bandwidth, in the same forms."),
    "percent": (
        "float",
        "Take the median or mean over each row's distance to its neighbour this far through the "
        "data, and not over all pairs.",
    ),
    "per_dimension": ("bool", "Apply the rule to each column alone, which gives an ARD kernel."),
    "convention": ("str", 'How the rule gives sigma: "distance", "half" or "notebook".'),
    "shared": ("bool", "X and Y use one sigma, the mean of all of theirs."),
    "unbiased": ("bool", "Use the unbiased estimator, which needs 4 rows and may be negative."),
    "approximation": (
        "str",
        '"nystrom" or "fourier", which take time linear in the rows; by default, exact.',
    ),
    "given": (
        "array-like or DataFrame",
        "Confounders: one column or several, of numbers or categories. Only the relation that they "
        "do not explain counts.",
    ),
    "groups": (
        "array-like",
        "Each row's subject or stratum. Only the relation within them counts; or that between "
        "them, if X or Y is constant within each.",
    ),
    "table": (
        "DataFrame or dict",
        "Numbers, text and categories, which are read as a file's columns would be.",
    ),
    "drop_missing": ("bool", "Leave out the rows that lack a value, instead of refusing them."),
    "missing": (
        "number, str or list",
        'What marks a missing value, each as a code or as "COLUMN=CODE". With "none", a value that '
        "looks like a code is taken for a real one.",
    ),
    "exclude": ("column or list", "Columns to ignore."),
    "categorical": ("column or list", "Columns that are categories, though they hold numbers."),
    "bandwidth": ("str or float", "A rule, or sigma. Naming one makes the test use it alone."),
    "difference": ("bool", "Use each row's change from the one before it, as two trends need."),
    "shift": ("bool", "The rows are a time series, even if they do not look like one."),
    "exchangeable": ("bool", "The rows are independent, even if they look like a series."),
    "permutations": ("int", "How many draws of the null. No p-value is below 1 / (1 + this)."),
    "n_features": ("int", "The size of the approximation."),
    "seed": ("int", "Fixes every random draw, such as a rule's sample beyond 20,000 rows."),
    "device": ("str", f"{MEANING}. By default the CPU, unless the data is already on a GPU."),
} | {
    name: (key.type.__name__, f"{key.label} For {', '.join(f'`{k}`' for k in takers(name))}.")
    for name, key in PARAMETERS.items()
}


def public(target: Public) -> Public:
    """Completes a public function, or a class with its `__init__`.

    `**parameters` become the kernels' parameters, by name, in its signature. A line `...` in its
    docstring becomes the entries that it does not have itself. An unknown keyword is refused.
    """
    function = target.__init__ if inspect.isclass(target) else target
    signature = inspect.signature(function)
    named = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    if "parameters" in signature.parameters:
        named += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=key.default)
            for name, key in PARAMETERS.items()
        ]
    names = [each.name for each in named if each.name != "self"]
    valid = frozenset(names)

    @functools.wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        if not valid.issuperset(keywords):
            unknown = next(name for name in keywords if name not in valid)
            raise TypeError(
                f"{target.__name__}() has no keyword {unknown!r}; {suggest(unknown, names)}"
            )
        return function(*arguments, **keywords)

    checked.__signature__ = signature.replace(parameters=named)  # type: ignore[attr-defined]
    documented: Any = checked
    if inspect.isclass(target):
        documented = target
        documented.__init__ = checked
    documented.__doc__ = _completed(inspect.getdoc(target) or "", names)
    return cast(Public, documented)


def _completed(docstring: str, names: list[str]) -> str:
    entries = (
        f"{name} : {_GLOSSARY[name][0]}\n"
        + textwrap.fill(_GLOSSARY[name][1], 92, initial_indent="    ", subsequent_indent="    ")
        for name in names
        if name in _GLOSSARY and f"\n{name} : " not in docstring
    )
    return docstring.replace("\n...\n", "\n{}\n".format("\n".join(entries)), 1)
