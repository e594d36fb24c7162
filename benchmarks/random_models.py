"""Writes each local model's real architecture with random weights, so that nothing is fetched.

Each function fills a folder, and returns the line of a profile that names it. `small` keeps the
architecture, with narrow layers.
"""

import string

import torch
import transformers as library
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from citynav_bt.models.reader.weights import to_bytes
from citynav_bt.training.reader_network import LearningReader

NARROW = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
SHALLOW = NARROW | {"num_hidden_layers": 2}
CHAT = "{% for each in messages %}{{ each.role }}: {{ each.content }}\n{% endfor %}"


def letter_tokenizer():
    """Return one that spells. Its ends and stops have BERT's numbers, which GroundingDINO needs."""
    letters = [*string.ascii_lowercase, *string.digits]
    words = [f"[unused{number}]" for number in range(1030)]
    words[200 : 200 + 2 * len(letters)] = [*letters, *(f"##{each}" for each in letters)]
    fixed = {0: "[PAD]", 100: "[UNK]", 101: "[CLS]", 102: "[SEP]", 1012: ".", 1029: "?"}
    numbers = {fixed.get(number, word): number for number, word in enumerate(words)}
    tokenizer = Tokenizer(models.WordPiece(numbers, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 102), ("[CLS]", 101))
    return library.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        model_input_names=["input_ids", "attention_mask"],
        chat_template=CHAT,
        pad_token="[PAD]",
        unk_token="[UNK]",
        cls_token="[CLS]",
        sep_token="[SEP]",
        eos_token="[SEP]",
    )


def bert_tokenizer():
    return library.BertTokenizer(vocab=letter_tokenizer().get_vocab())


def save(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)


def towers(small):
    return {"text_config": SHALLOW, "vision_config": SHALLOW} if small else {}


def write_owl(folder, small):
    config = library.OwlViTConfig(**towers(small), projection_dim=32 if small else 512)
    network = library.OwlViTForObjectDetection(config)
    for head in (network.class_head, network.box_head):  # as drawn, they saturate every score
        for weight in head.parameters():
            torch.nn.init.normal_(weight, std=0.02)
    processor = library.OwlViTProcessor(library.OwlViTImageProcessor(), letter_tokenizer())
    save(folder, network, processor)


def owlvit(folder, small):
    write_owl(folder, small)
    return f"detector: {{backend: owlvit, model: {folder}}}"


def stock_owlvit(folder, small):
    write_owl(folder, small)
    return f"detector: {{backend: transformers, model: {folder}}}"


def siglip(folder, small):
    processor = library.SiglipProcessor(library.SiglipImageProcessor(), letter_tokenizer())
    save(folder, library.SiglipModel(library.SiglipConfig(**towers(small))), processor)
    return f"embedder: {{backend: transformers, model: {folder}, crop_px: 160}}"


def reader(folder, small):
    config = library.MPNetConfig(**NARROW) if small else library.MPNetConfig()
    save(folder, library.MPNetModel(config), letter_tokenizer())
    file = folder / "reader.safetensors"
    weights = LearningReader(config.hidden_size).weights()
    file.write_bytes(to_bytes([weights], str(folder), "Random."))
    return f"reader: {{backend: trained, file: {file}}}"


def flan_t5(folder, small):
    sizes = {"d_model": 768, "d_ff": 2048, "num_layers": 12, "num_heads": 12}
    if small:
        sizes = {"d_model": 32, "d_ff": 64, "num_layers": 2, "num_heads": 2}
    config = library.T5Config(**sizes, feed_forward_proj="gated-gelu", decoder_start_token_id=0)
    save(folder, library.T5ForConditionalGeneration(config), letter_tokenizer())
    return f"language: {{backend: scoring, model: {folder}}}"


def smollm(folder, small):
    sizes = {"hidden_size": 576, "intermediate_size": 1536, "num_hidden_layers": 30}
    sizes |= {"num_attention_heads": 9, "num_key_value_heads": 3, "vocab_size": 49152}
    config = library.LlamaConfig(**(SHALLOW if small else sizes), tie_word_embeddings=True)
    save(folder, library.LlamaForCausalLM(config).bfloat16(), letter_tokenizer())
    return f"language: {{backend: huggingface, model: {folder}, max_tokens: 16, attempts: 1}}"


def sam(folder, small):
    side_px = 256 if small else 1024
    vision = {"initializer_range": 0.02, "image_size": side_px}
    if small:
        vision |= {"hidden_size": 32, "mlp_dim": 64, "num_attention_heads": 2}
        vision |= {"num_hidden_layers": 2, "global_attn_indexes": [1]}
    config = library.SamConfig(vision_config=vision, prompt_encoder_config={"image_size": side_px})
    images = library.SamImageProcessor(
        size={"longest_edge": side_px}, pad_size={"height": side_px, "width": side_px}
    )
    save(folder, library.SamModel(config), library.SamProcessor(images))
    return f"segmenter: {{backend: transformers, model: {folder}}}"


def grounding_dino(folder, small):
    sizes = {}
    if small:
        stages = {"depths": [1] * 4, "num_heads": [1] * 4, "out_indices": [2, 3, 4]}
        sizes = {"backbone_config": library.SwinConfig(embed_dim=8, **stages), "num_queries": 20}
        sizes |= {"text_config": SHALLOW, "encoder_layers": 1, "decoder_layers": 2}
    network = library.GroundingDinoForObjectDetection(library.GroundingDinoConfig(**sizes))
    size = {"shortest_edge": 128 if small else 800, "longest_edge": 1333}
    images = library.GroundingDinoImageProcessor(size=size)
    save(folder, network, library.GroundingDinoProcessor(images, bert_tokenizer()))
    return f"detector: {{backend: transformers, model: {folder}}}"


def groundingdino_package(folder, small):
    from citynav_bt.models.vision.upstream_dino import build_network

    save(folder, library.BertConfig(**(SHALLOW if small else {})), bert_tokenizer())
    file = folder / "dino.pth"
    torch.save(build_network("GroundingDINO_SwinT_OGC", str(folder)).state_dict(), file)
    return f"detector: {{backend: groundingdino, checkpoint: {file}, text_encoder: {folder}}}"


def segment_anything_package(folder, small):
    """The back end knows only the official sizes, of which this is the smallest."""
    from segment_anything import sam_model_registry

    file = folder / "sam.pth"
    torch.save(sam_model_registry["vit_b"]().state_dict(), file)
    return f"segmenter: {{backend: segment-anything, checkpoint: {file}}}"
