"""A stacked LSTM, on Keras or on Numba."""
