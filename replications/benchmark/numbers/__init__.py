"""The kind of result that is a number: a forecast, or a reading from its conditions."""
