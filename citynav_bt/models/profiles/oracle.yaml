version: 1
description: True plans and true sight in the built-in city, so that only the search can fail.
extends: local
reader: {backend: oracle}
captioner: {backend: oracle}
detector: {backend: oracle}
segmenter: {backend: oracle}
embedder: {backend: oracle}
