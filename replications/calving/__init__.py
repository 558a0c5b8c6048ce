"""Calving time from posture changes, by a hidden Markov model (Animals 11, 385, 2021).

The paper, in its own order:

    2.1, 2.2  Posture changes before calving    data.py, counts.py, records.py, exports/
    2.3       Low, medium and high activity     levels.py
    2.3, 2.4  The model, and its decoding       hmm.py
    2.4       The worked example of heifer 1    printed_heifer.py
    3         Fit on 15 heifers, decode 10      protocol.py

Ours:

    alarms.py, challenger.py   methods that could run in a barn, the paper's among them
    leak_free.py               the fair test
    predict.py                 alarms for new cows
    results.py                 runs all of it
    report/, simulation/       the page; the generator's twin, fidelity and calibration
    study.py, settings.py      what the suite sees
"""
