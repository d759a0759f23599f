"""Lets `splc run` test the meter, by calling it in this process."""

import json
import sys

from meter import Meter


def main() -> None:
    meter = Meter([])
    for request in map(json.loads, sys.stdin):
        answer: dict[str, object]
        if "reset" in request:
            meter = Meter(request["reset"]["features"])
            answer = {"ok": True}
        elif (outputs := meter.handle(request["action"], request.get("args", []))) is None:
            answer = {"refused": True}
        else:
            answer = {"outputs": [{"name": name, "args": [number]} for name, number in outputs]}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
