"""What holds for every grammar. `PROPERTY_EFFORT=20 pytest tests/properties` takes twenty times the examples."""

import os

from hypothesis import HealthCheck, Phase, settings

EFFORT = int(os.environ.get("PROPERTY_EFFORT", "1"))


def examples(count):
    return settings(
        max_examples=count * EFFORT,
        suppress_health_check=[HealthCheck.too_slow],
        report_multiple_bugs=False,
        phases=[Phase.generate, Phase.shrink],
    )
