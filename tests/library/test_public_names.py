"""Every public function and class documents itself, and names itself in its errors."""

import doctest
import inspect
import re

import numpy as np
import pytest

import kernelsweep as ks
from kernelsweep.answers.comparing import Comparison
from kernelsweep.dependence.inference.independence import IndependenceResult
from kernelsweep.kpca.saved_model import SavedModel

FUNCTIONS = [getattr(ks, name) for name in ks.__all__ if callable(getattr(ks, name))]


@pytest.mark.parametrize(
    "target", [*FUNCTIONS, Comparison, IndependenceResult, SavedModel], ids=lambda f: f.__name__
)
def test_its_example_runs(target, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"ks": ks, "np": np}
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(target), names, "", None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda f: f.__name__)
def test_it_documents_each_parameter_and_its_result(function):
    text = inspect.getdoc(function)
    for name in inspect.signature(function).parameters:
        assert re.search(rf"^(\w+, )*{name}(, \w+)* : ", text, re.MULTILINE), name
    assert "\nAttributes\n" in text or "\nReturns\n" in text


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda f: f.__name__)
def test_an_unknown_keyword_names_it_and_the_nearest(function):
    name = list(inspect.signature(function).parameters)[-1]
    with pytest.raises(TypeError, match=rf"{function.__name__}\(\) .* did you mean '{name}'"):
        function(**{f"{name}s": 1})
