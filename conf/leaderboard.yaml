# What `herdbench leaderboard` runs: each task's own methods, and those added here, on each of the
# task's data sets. `papers` says which of them are the papers' methods.
words: [profile=paper, engine=fast, seed=0]
tasks:
  alarm:
    papers: [hmm, dlm_networks]
    peers:
      minirocket:
        _target_: replications.entrants.minirocket.MiniRocket
  forecast:
    papers: [stack, mixed_model]
    peers:
      auto_ets:
        _target_: replications.entrants.statistical_peers.AutoETS
      auto_theta:
        _target_: replications.entrants.statistical_peers.AutoTheta
      chronos:
        _target_: replications.entrants.chronos.Chronos
  regression:
    naive: [ols]  # beside the task's own baselines
    papers: [selected, glm, rf, gbm, dnn]
    methods:
      selected:
        _target_: replications.entrants.searched.Searched
        learners:
          - _target_: replications.learners.fast.GLM
          - _target_: replications.learners.fast.RF
          - _target_: replications.learners.fast.GBM
          - _target_: replications.learners.fast.DNN
        candidates: ${task.candidates}
