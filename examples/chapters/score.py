"""A worker: flow starts it once, then sends a line of JSON for each chapter."""

import json
import re
import sys

# Whatever is slow to load, such as a spaCy model, belongs here: it runs once.
WORD = re.compile(r"\w+(?:'\w+)*")
SENTENCE_END = re.compile(r"[.!?]+")


def score(text: str) -> dict[str, int]:
    words = WORD.findall(text)
    return {
        "words": len(words),
        "sentences": max(1, len(SENTENCE_END.findall(text))),
        "long_words": sum(len(word) > 6 for word in words),
    }


for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps({"request": request["request"], "result": score(request["value"])}), flush=True)
