"""Tail-biting alarms from water use and pen temperature (Larsen, Pedersen and Jensen 2019).

The paper, in its own order:

    2.1           Pens, sensors and events                          data.py, herd.py
    2.2           Dynamic linear models, and the daily predictors   dlm.py
    2.3.1         Thresholds and the AUC                            roc.py
    2.3 to 2.3.3  Control pens, and the neural networks             ann.py
    2.3.4, 2.3.5  The fixed probability, and the Bayesian ensemble  ensemble.py
    2.4           Every day of the test batch                       windows.py
    3             All of those in turn, as published                protocol.py

Ours:

    baselines.py, challenger.py   rivals of the networks
    leak_free.py, scoring.py      the fair test, and its measures
    predict.py                    alarms for new pens
    results.py                    runs all of it
    report/, simulation/          the page; the generator's twin, fidelity and calibration
    study.py, settings.py         what the suite sees
"""
