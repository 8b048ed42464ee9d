"""Writes the made-up tables of "Recipes", "Free text" and "Additive models" into the current folder."""

import csv
import math
import random

draw = random.Random(1).random


def write(name, header, rows):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(","), *rows])


def one_of(*choices):
    return choices[int(draw() * len(choices))]


def customer(number):
    contract, months = one_of("monthly", "monthly", "yearly", "two-year"), 1 + int(60 * draw() ** 1.5)
    bill, complaints, pays_by = 20 + int(80 * draw()), int(5 * draw() ** 3), one_of("card", "debit", "invoice")
    risk = (
        2 * (contract == "monthly") + 1.5 * (months < 7) + 0.7 * complaints + 0.02 * bill + (pays_by == "invoice") / 2
    )
    leaves = draw() < 1 / (1 + math.exp(6 - risk))
    return f"C{number}", contract, months, bill, complaints, pays_by, "yes" if leaves else "no"


def house(number):
    district, area, built = (
        one_of("Centre", "Harbour", "Hills", "Outskirts"),
        40 + int(160 * draw()),
        1930 + int(90 * draw()),
    )
    a_metre = {"Centre": 4200, "Harbour": 3600, "Hills": 3000, "Outskirts": 2200}[district] + 9 * abs(built - 1970)
    luck = 0.8 + (draw() + draw()) / 5
    return f"H{number}", district, area, built, int(round(a_metre * area**0.8 * 2.5 * luck, -3))


COLUMNS = "customer_id,contract,months,bill,complaints,pays_by"
write("past.csv", COLUMNS + ",churn", map(customer, range(10_000, 16_000)))
write("test.csv", COLUMNS + ",churn", map(customer, range(20_000, 22_000)))
write("current.csv", COLUMNS, (customer(number)[:-1] for number in range(30_000, 35_000)))
write("sold.csv", "house_id,district,area,built,price", map(house, range(1000, 3000)))
write("for_sale.csv", "house_id,district,area,built", (house(number)[:-1] for number in range(5000, 5003)))


def ticket(number):
    about = one_of("my order", "the parcel", "the lamp", "this kettle", "my second delivery")
    fault = one_of("arrived late", "was broken", "is the wrong colour", "never arrived", "works well", "was cheap")
    wish = one_of("I want a refund.", "Please advise.", "Thanks!", "Can you help?", "Call me.", "")
    amount = 5 + int(200 * draw())
    risk = 0.04 + 0.6 * ("refund" in wish) + 0.3 * ("never" in fault and amount > 100)
    message = f"{one_of('Hello,', 'Sorry,', 'Well,')} {about} {fault}. Ref A{number}. {wish}".strip()
    return message, amount, "yes" if draw() < risk else "no"


write("tickets.csv", "message,amount,escalated", map(ticket, range(70_000, 73_000)))


def loan(number):
    income, owed = int(round(16_000 * math.exp(0.9 * (draw() + draw())), -2)), round(0.6 * draw() ** 1.3, 2)
    years, late, home = int(25 * draw() ** 2), int(4 * draw() ** 4), one_of("owns", "mortgage", "rents", "rents")
    is_told = draw() < 0.93
    risk = -1.3 * math.log(income / 40_000) + 1.2 * (owed > 0.4) - 0.07 * years + 0.6 * late + 0.6 * (home == "rents")
    fails = draw() < 1 / (1 + math.exp(2.9 - risk - 0.7 * (not is_told)))
    age, branch = 20 + int(50 * draw()), one_of("north", "south", "east", "online")
    return f"L{number}", income if is_told else "", owed, years, late, home, age, branch, "yes" if fails else "no"


COLUMNS = "loan_id,income,debt_ratio,years_in_job,late_payments,home,age,branch"
write("loans.csv", COLUMNS + ",defaulted", map(loan, range(100_000, 108_000)))
write("applicants.csv", COLUMNS, (loan(number)[:-1] for number in range(200_000, 200_003)))


def policy(number):
    age, area, power = 18 + int(60 * draw()), one_of("city", "town", "country"), 50 + 10 * int(16 * draw())
    years = round(0.05 + draw() * (2 if age < 25 else 9), 2)
    rate = 0.08 * (3 if age < 25 else 1) * (1.8 if area == "city" else 1)
    claims, waited = -1, 0.0
    while waited < years:
        claims, waited = claims + 1, waited - math.log(1 - draw()) / rate
    return f"P{number}", age, area, power, years, claims


write("policies.csv", "policy_id,age,area,power,years,claims", map(policy, range(300_000, 310_000)))
write("quotes.csv", "policy_id,age,area,power,years", (policy(number)[:-1] for number in range(400_000, 400_003)))


def member(number):
    joined, plan, visits = 2019 + int(6 * draw()), one_of("monthly", "yearly"), int(10 * draw())
    rate = 0.02 * (2.5 if plan == "monthly" else 1) * (0.4 if visits >= 4 else 1)
    stays, watched = math.ceil(-math.log(1 - draw()) / rate), 12 * (2025 - joined) - int(12 * draw())
    return f"M{number}", joined, plan, visits, min(stays, watched), "yes" if stays <= watched else "no"


COLUMNS = "member_id,joined,plan,first_visits"
write("members.csv", COLUMNS + ",months,quit", map(member, range(500_000, 505_000)))
write("new_members.csv", COLUMNS, (member(number)[:-2] for number in range(600_000, 600_003)))
