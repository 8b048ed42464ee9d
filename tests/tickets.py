"""Made-up tables with free text."""

import random

import pandas as pd

FILLER = "the a my order was box item today again shop sent came with very late small and it not good".split()  # noqa: SIM905


def sentence(draw, *words, filler=FILLER, length=8, gap=" "):
    """Filler, with each of the words somewhere in it."""
    parts = draw.choices(filler, k=length)
    for word in words:
        parts.insert(draw.randrange(len(parts) + 1), word)
    return gap.join(parts)


def marked(word, rows=120, **how):
    """A `note` that has the word in just those rows whose `y` is b."""
    draw = random.Random(0)
    notes = [sentence(draw, *[word] * (at % 3 == 0), **how) for at in range(rows)]
    return pd.DataFrame({"note": notes, "y": ["baa"[at % 3] for at in range(rows)]})


def tickets(rows=400, classes=0, seed=0):
    """A number `y`, or so many bands of it, that depends on `amount`, on some words in `note`, and on its gaps."""
    draw, records = random.Random(seed), []
    for _ in range(rows):
        amount, sways = draw.random(), {"refund": 3, "thanks": -2, "never arrived": 1.5}
        words = [word for word in sways if draw.random() < 0.3]
        note = sentence(draw, *words) if draw.random() < 0.9 else None
        y = 10 + 3 * amount + (sum(map(sways.get, words)) if note else -4) + draw.gauss(0, 0.3)
        records.append((note, amount, y))
    frame = pd.DataFrame(records, columns=["note", "amount", "y"])
    return (
        frame.assign(y=pd.qcut(frame["y"], classes, labels=list("abcde"[:classes])).astype(str)) if classes else frame
    )
