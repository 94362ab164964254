"""A few sentences, their corrections and a system's output."""

SOURCES = [
    "He go to school every day .",
    "Those were my favourite apple .",
    "Nobody know why it rained .",
    "We swimmed across the cold lake .",
    "I has two little brothers .",
]
FIXES = [(1, "goes"), (4, "apples"), (1, "knows"), (1, "swam"), (1, "have")]
RIGHT = [text.replace(text.split()[at], word) for text, (at, word) in zip(SOURCES, FIXES, strict=True)]
OUTPUT = [RIGHT[0], SOURCES[1], "", RIGHT[3], "I had two little brothers ."]
