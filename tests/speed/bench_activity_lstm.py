"""The activity LSTM against Keras's `fit`: 20 pigs and six windows."""

import os
from functools import partial

import numpy as np
from measuring import CORES, SEED, Clock, measure, plain_workers, ratio, within

from replications.common.data import Data
from replications.learners.lstm import on_keras
from replications.pig_activity import methods
from replications.pig_activity.data import prepare
from replications.pig_activity.fits import fit_and_forecast
from replications.pig_activity.protocol import chronological
from synthetic.pig_activity import generate

WINDOWS, MODELS, EPOCHS = (48, 168), 120, 1000
"""An epoch's time is about linear in the window, so the two ends stand for all six."""
# The fast engine's backward passes lengthen as it learns, so no part of its run can stand for all.
TIMED_EPOCHS = {"stock": 4, "original": 8, "fast": EPOCHS - 1}


def stock_model(train, test, _seed):
    import keras

    clock, epochs = Clock(), TIMED_EPOCHS["stock"]
    X, Y = train.inputs[:, :, None], train.targets
    ours = methods.LSTM(epochs=1).model()
    order = np.concatenate(list(ours._batches(len(X))))
    with clock():
        layers = [keras.layers.LSTM(48, return_sequences=True), keras.layers.LSTM(24)]
        model = keras.Sequential([keras.Input(X.shape[1:]), *layers, keras.layers.Dense(24)])
        model.set_weights([weights for layer in ours._start(24) for weights in layer])
        model.compile("adam", "mse")
        model.fit(X[order], Y[order], batch_size=24, shuffle=False, verbose=0)
        forecast = model.predict(test.inputs[:, :, None], verbose=0)
    with clock(times=(EPOCHS - 1) / epochs):
        model.fit(X, Y, batch_size=24, epochs=epochs, verbose=0)
    return forecast, clock


def our_model(engine, train, test, seed):
    if engine == "original":
        on_keras.load_tensorflow()
    clock, epochs = Clock(), TIMED_EPOCHS[engine]
    with clock():
        (forecast,) = fit_and_forecast(methods.LSTM(epochs=1, engine=engine), train, seed, [test])
    with clock(times=(EPOCHS - 1) / epochs):
        methods.LSTM(epochs=epochs, engine=engine).fit(train.inputs, train.targets)
    return forecast, clock


def side(clock, cases, model):
    """A model on each core at once, each on one thread. Every model pays for a compilation."""
    os.environ.update(
        TF_CPP_MIN_LOG_LEVEL="3", TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1"
    )
    spread, forecasts = plain_workers(__name__), []
    for case in cases:
        done = spread(model, [(*case, seed) for seed in range(CORES)])
        forecasts.append(done[0][0])
        each = MODELS / len(cases) / CORES
        for _, own in done:
            clock.add(own.seconds * each / CORES, own.cpu_seconds * each)
    return forecasts


def run():
    series = prepare(Data(generate(seed=SEED, pigs=2))).series["1"]
    cases = [chronological(series, window, 24, 0.7) for window in WINDOWS]
    theirs, rows = measure(side, cases, stock_model), []
    for engine, target in (("original", 3), ("fast", 5)):
        found = measure(side, cases, partial(our_model, engine))
        gap = np.abs(np.vstack(found.result) - np.vstack(theirs.result)).max()
        agrees = within(gap, 1e-4, "forecasts after one epoch from the same start")
        method = (
            f"{MODELS} models of {EPOCHS:,} epochs, from two each at w = 48 and 168. Timed "
            f"on {TIMED_EPOCHS['stock']} epochs of Keras and {TIMED_EPOCHS[engine]} of ours."
        )
        rows.append(
            ratio(
                "Activity LSTM", engine, theirs, found, target=target, agrees=agrees, method=method
            )
        )
    return rows
