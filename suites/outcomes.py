"""What `run` tells a suite, and what the suite tells `run`."""

import json
import os

LOGIN = json.loads(os.environ["SUITE_LOGIN"])
LANE = os.environ["SUITE_LANE"]  # Pieces that run at once have different ones.


def record(test: str, outcome: str) -> None:
    """The outcome is "passed", "skipped" or a failure's message."""
    with open(os.environ["SUITE_OUTCOMES"], "a") as file:
        print(json.dumps([test, " ".join(outcome.split())]), file=file)
