"""Writes exact.txt from mpmath. A line is a function, its f64 arguments, the nearest f64 to its result, and how many ULP
above that the result is. An argument gives the number of points in each range."""

import math
import random
import sys

import mpmath as mp

mp.mp.prec = 160
random.seed(1)
COUNT = int(sys.argv[1]) if len(sys.argv) > 1 else 8


def between(low, high):
    return [random.uniform(low, high) for _ in range(COUNT)]


def spread(low, high, signs=(1, -1)):
    return [random.choice(signs) * 10**e for e in between(low, high)]


POSITIVE = spread(-323, 308, (1,)) + between(0.5, 2) + between(0, 40)
SMALL = between(-1.2, 1.2) + between(-7, 7) + spread(-20, 1.5) + [5e-324]
UNIT = between(-1, 1) + spread(-20, 0) + [1 - x for x in spread(-16, -1, (1,))]
HARDEST = 6381956970095103 * 2.0**797  # the nearest f64 to a multiple of π/2
ANGLES = SMALL + spread(0, 14) + spread(12, 308) + [round(k) * math.pi / 2 for k in spread(0, 13)] + [HARDEST, sys.float_info.max]
BASES = [x for x in POSITIVE + [1 + x for x in spread(-15, -1)] if x != 1]
CASES = {
    "exponential": (mp.exp, SMALL + between(-745, 709.7)),
    "exponential_minus_one": (mp.expm1, SMALL + between(-50, 709.7)),
    "log": (mp.log, POSITIVE),
    "log_plus_one": (mp.log1p, UNIT + POSITIVE),
    "rsqrt": (lambda x: 1 / mp.sqrt(x), POSITIVE),
    "cbrt": (mp.cbrt, POSITIVE),
    "sine": (mp.sin, ANGLES),
    "cosine": (mp.cos, ANGLES),
    "tan": (mp.tan, ANGLES),
    "tanh": (mp.tanh, SMALL),
    "logistic": (lambda x: 1 / (1 + mp.exp(-x)), SMALL + between(-745, 40)),
    "erf": (mp.erf, SMALL),
    "erfc": (mp.erfc, SMALL + between(0, 27.2)),
    "erf_inv": (mp.erfinv, UNIT),
    "asin": (mp.asin, UNIT),
    "acos": (mp.acos, UNIT),
    "atan": (mp.atan, SMALL + POSITIVE),
    "sinh": (mp.sinh, SMALL + between(-710.4, 710.4)),
    "cosh": (mp.cosh, SMALL + between(-710.4, 710.4)),
    "asinh": (mp.asinh, SMALL + POSITIVE + spread(5, 18)),
    "acosh": (mp.acosh, [1 + x for x in POSITIVE + spread(-16, 18, (1,))]),
    "atanh": (mp.atanh, UNIT),
    "power": (mp.power, [(x, random.uniform(-1, 1) * random.choice((3, 709)) / math.log(x)) for x in BASES]),
    "atan2": (mp.atan2, [(x, x * t) for x in spread(-320, 307) + between(-3, 3) for t in (random.uniform(-3, 3),)] + list(zip(spread(-300, 300), spread(-300, 300)))),
}
for name, (function, points) in CASES.items():
    for point in points:
        arguments = point if isinstance(point, tuple) else (point,)
        exact = function(*map(mp.mpf, arguments))
        print(name, *map(repr, arguments), repr(float(exact)), f"{float((exact - float(exact)) / math.ulp(float(exact))):.2f}")
