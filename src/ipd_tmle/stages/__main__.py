"""Carry out one job, whose step, inputs, settings and output arrive as JSON on standard input."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

from ipd_tmle.config.options import Question
from ipd_tmle.errors import InputError
from ipd_tmle.stages import steps
from ipd_tmle.stages.codec import decode, load, store
from ipd_tmle.stages.memory import collect_garbage_less_often


def carry_out(step: str, inputs: dict[str, Any], params: dict[str, Any], output: Any) -> None:
    """A step gets each result that it asks for loaded, and a list of results one at a time.

    A result may hold the fits of many questions. A job that names its own `questions` gets only theirs.
    """
    asked = params.get("questions")
    read = partial(load, wanted=asked and (lambda key: not isinstance(key, Question) or key in asked))
    arguments = params | {
        name: map(read, files) if isinstance(files, list) else read(files) for name, files in inputs.items()
    }
    function = getattr(steps, step)
    if output is None:
        function(**arguments)
    elif isinstance(output, Path):
        store(output, function(**arguments))
    else:
        output.publish(lambda folder: function(folder, **arguments))


if __name__ == "__main__":
    collect_garbage_less_often()
    try:
        carry_out(**decode(json.load(sys.stdin), {}))
    except InputError as error:
        sys.exit(f"\n{error}")  # below the line of progress
    except OSError as error:
        if error.errno is None:
            raise
        place = f"{error.filename}: " if error.filename else "A result could not be written: "
        sys.exit(f"\n{place}{error.strerror}. Put that right, then run the same command again.")
