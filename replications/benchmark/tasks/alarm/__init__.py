"""Will this event happen to this unit soon?

`cases` labels the rows and `split` holds some out. `fitting` shows a method its `windows`, or their
`features`, and `threshold` turns its scores into alarms. `problem` joins those as the fair test.
The methods are in `baselines` and `challenger`, and the papers' in `replications.entrants`.
"""
