"""Herd productivity from quarterly reports, with a mixed model and a Bayesian network.

The source's steps, in its order:

    Quarterly reports, lined up at each herd's latest    data.py, quarters.py, records.py
    The mixed model and its four candidates              mixed_model.py, likelihood.py
    The choice among them by BIC                         protocol.py
    The network of a fitted model, and its inference     network.py, hugin.py
    The network that the source prints                   printed_network.py

Our additions:

    The networks and baselines as forecasters            forecasters.py, challenger.py
    The fair test, on held-out herds                     leak_free.py
    Forecasts for new herds                              predict.py
    Checks on generated herds                            simulation/

results.py runs it all, report/ words it, and study.py declares it to the suite.
"""
