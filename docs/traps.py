"""Writes the made-up tables of "Can I trust the score?" into the current folder."""

import random
from datetime import date, timedelta
from pathlib import Path

draw = random.Random(0).random


def write(name, header, rows):
    Path(name).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")


def between(low, high):
    return low + int(draw() * (high - low))


# Whether a patient relapses is a coin toss, but age and height tell the patients apart.
patients = [(between(20, 90), between(150, 200), "yes" if draw() < 0.5 else "no") for _ in range(200)]
visits = [(number, visit, *patient) for number, patient in enumerate(patients, 1) for visit in range(1, 6)]
write("visits.csv", "patient_id,visit,age,height,relapse", visits)

# The same people, from an export that was run three times.
write("merged.csv", "age,height,relapse", patients * 3)

# Sales wander upwards, and are higher at weekends.
level, sales = 200, []
for day in (date(2023, 1, 1) + timedelta(number) for number in range(730)):
    level += between(-6, 8)
    sales.append((day, level + 60 * (day.weekday() >= 5) + between(-10, 11)))
write("sales.csv", "date,sales", sales)
write("next.csv", "date", [(date(2025, 1, day),) for day in (3, 4)])

# A reason is asked for only when a customer leaves.
customers = []
for months in (between(1, 60) for _ in range(500)):
    left = draw() < (0.6 if months < 12 else 0.2)
    customers.append((months, "price" if left and draw() < 0.95 else "", "yes" if left else "no"))
write("churn.csv", "months,reason,left", customers)
