"""Keeps the tests apart from the user's own settings, and makes Hypothesis repeatable."""

import os

from hypothesis import HealthCheck, settings

for name in ("OPTDIFF_OPT", "OPTDIFF_OFFLINE"):
    os.environ.pop(name, None)

settings.register_profile(
    "tests", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("tests")
