defaults:
  - _self_
  - study: null  # name a study, or a general task
  - task: null
  - data: synthetic
  - engine: fast  # before profile, which may override it
  - profile: quick
  # A study's file holds the published settings; this one holds what the profile cuts.
  # The command picks PROFILE/NAME.
  - optional budget: null

data:
  path: null
  columns: {}
  date_order: null
  timezone: null
  encoding: null  # UTF-8
  shortest_bout_seconds: 30
  lying: null
  event_times: null
  effect: 1.0
  generator: {}

methods: {}
only: null
seed: 0
parallel:
  jobs: null  # all cores
  scheduler: null
out: null
like: null
input: null
calibration:
  repeats: 200
