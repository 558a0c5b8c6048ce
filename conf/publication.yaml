# What `herdbench publish` writes. Each run is profile=paper with these words, into its own folder.
# engine=fast stands where the study's own library would take hours for no further evidence.
# A study has a run on synthetic data only where real data cannot answer the same question.
calibration: [seed=1]  # seed 0 was in view while the intervals were designed
runs:
  # The paper's whole search on its own library. The fair test is left to the next run.
  piglet_temperature/gorczyca2018_h2o:
    - data=gorczyca2018
    - "study.fair_test.candidates={glm:1,rf:1,gbm:1,dnn:2}"
    - study.fair_test.seeds=2
  piglet_temperature/gorczyca2018:
    - data=gorczyca2018
    - engine=fast
    - "study.fair_test.candidates={glm:100,rf:100,gbm:100,dnn:200}"
    - study.fair_test.seeds=3
  calving/borchers2017: [data=borchers2017]
  herd_productivity/synthetic: []
  tail_biting/synthetic: []
  pig_activity/synthetic: [engine=fast, methods.lstm.epochs=100, study.fair_windows=1]
  # The LSTM at its 1,000 epochs, on the same pigs. The comparison sets it beside the other methods.
  pig_activity/synthetic_lstm:
    [engine=fast, "only=[lstm]", "study.windows=[168]", study.diagnostic=false]
  pig_activity/agroscope_cattle:
    [data=agroscope_cattle, engine=fast, methods.lstm.epochs=100, study.fair_windows=1]
