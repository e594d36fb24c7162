version: 1
description: >-
  The paper's ablation study: no memory, no semantic map, and a weaker language model. Give it
  --episodes from val_seen, and --memory built from train.
trees: [citynav, ablations/no-memory, ablations/no-semantic-map]
also:
  - trees: [citynav]
    llms: ["huggingface:HuggingFaceTB/SmolLM2-135M-Instruct"]
