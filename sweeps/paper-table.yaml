version: 1
description: >-
  The paper's main table: the method and its rivals. Give it --episodes once for each split, and
  --memory built from train. A trained rival is flown if its weights are in policies/.
protocol: citynav
trees:
  - citynav
  - baselines/random
  - baselines/action-sampling
  - baselines/navgpt
  - baselines/mapgpt
  - baselines/velma
  - baselines/lm-nav
  - baselines/stmr
also:
  - trees: [baselines/seq2seq, baselines/cma, baselines/lingunet]
    if_trained: true
