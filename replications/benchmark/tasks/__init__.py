"""The three general tasks: alarm, forecast and regression, on anybody's columns."""
