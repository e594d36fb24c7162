version: 1
description: Open models that run on a CPU, with no key.
language: {backend: scoring, model: google/flan-t5-base}
reader: {backend: trained}
captioner: {backend: vocabulary}
detector: {backend: owlvit, model: google/owlvit-base-patch32, keep_of_flat: 0.25, thin_of_flat: 3}
segmenter: {backend: depth}
embedder: {backend: transformers, model: google/siglip-base-patch16-224, crop_px: 160, keep_of_crop: 0.4}
ocr: {backend: rapidocr}
models:
  weaker: {backend: huggingface, model: HuggingFaceTB/SmolLM2-135M-Instruct}
