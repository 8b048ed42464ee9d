"""Tables for additive models, and a reader of printed cards who has only a pencil."""

import re

import numpy as np
import pandas as pd


def loans(rows=1500, seed=0):
    """Risk falls with income, rises with debts past 0.4, and depends on the job. The other columns add nothing."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": random.lognormal(10.5, 0.5, rows).round(),
            "debts": random.uniform(0, 0.7, rows).round(3),
            "job": random.choice(["clerk", "driver", "nurse", "student"], rows),
            "shoe": random.integers(36, 47, rows),
            "star": random.choice(list("abcdefgh"), rows),
        }
    )
    risk = -1.5 * (np.log(frame.income) - 10.5) + 1.5 * (frame.debts > 0.4) + 1.2 * (frame.job == "student") - 2.3
    frame["income"] = frame.income.mask(random.random(rows) < 0.08)
    return frame.assign(y=np.where(random.logistic(size=rows) < risk + frame.income.isna(), "bad", "good"))


def new_loans(rows=200):
    """With gaps where training had none, a new job, and values on round numbers."""
    frame = loans(rows, seed=1)
    frame.loc[::7, "job"], frame.loc[1::7, "job"], frame.loc[::5, "debts"] = "pilot", None, np.nan
    frame.loc[1::2, "income"], frame.loc[1::5, "debts"] = frame.income.round(-3), frame.debts.round(1)
    return frame


def terms_of(model, **options):
    return {" × ".join(term["features"]): term["steps"] for term in model.show(**options)["terms"]}


def _fits(label, value, named):
    if label == "(any)":
        return True
    if pd.isna(value):
        return "missing" in label and label != "(not missing)"
    if not isinstance(value, str):
        over, most = (re.search(rf"{word} ([-\d.e]+)", label) for word in ("over", "up to"))
        return label != "(missing)" and (not over or value > float(over[1])) and (not most or value <= float(most[1]))
    return value in label.split(", ") or (label.startswith("(any other") and value not in named)


def by_pencil(printed, frame):
    """Each row's sum, from the text of a card. Exactly one line of each table must fit the row."""
    base, tables = 0.0, {}
    for block in printed.split("\n\n")[1:-1]:
        heading, *lines = (re.split(r" {2,}", line.strip()) for line in re.sub("[█│]", "", block).splitlines())
        name = None
        for cells in lines:
            figure = float(cells[-1].replace(",", ""))
            if cells[0] == "base":
                base = figure
            elif heading[:2] != ["column", "step"]:
                labels = {heading[0]: cells[0], heading[1]: cells[1]}
                tables.setdefault(tuple(labels), []).append((labels, figure))
            else:
                name = cells[0] if len(cells) == 4 else name
                tables.setdefault(name, []).append(({name: cells[-3]}, figure))
    sums = np.full(len(frame), base)
    for steps in tables.values():
        named = {(name, one) for labels, _ in steps for name, label in labels.items() for one in label.split(", ")}
        named = {name: {one for own, one in named if own == name} for name in frame}
        for at, row in enumerate(frame.to_dict("records")):
            fitting = (
                one for labels, one in steps if all(_fits(labels[name], row[name], named[name]) for name in labels)
            )
            (figure,) = fitting
            sums[at] += figure
    return sums
