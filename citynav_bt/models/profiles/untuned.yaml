version: 1
description: The local models as transformers runs them, in float32. The yardstick for speed.
extends: local
detector: {backend: transformers, model: google/owlvit-base-patch32, precision: float32}
embedder: {backend: transformers, model: google/siglip-base-patch16-224, precision: float32}
