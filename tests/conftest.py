from functools import cache

import pytest
from hypothesis import HealthCheck, settings

from kernelsweep.backends.choice import using

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@cache
def devices():
    import torch

    torch.set_num_threads(1)  # The tests already take every core.
    return ["cpu", "torch", *["cuda"] * torch.cuda.is_available()]


def pytest_generate_tests(metafunc):
    marked = metafunc.definition.get_closest_marker
    if marked("every_device") and not marked("cpu_only"):
        metafunc.parametrize("device", devices(), indirect=True)


@pytest.fixture(autouse=True)
def device(request):
    with using(name := getattr(request, "param", None)):
        yield name
