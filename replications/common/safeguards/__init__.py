"""Guards against a method that looks ahead, a failed sensor, and a wild forecast."""
