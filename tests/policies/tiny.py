"""Encoders with random weights, which need no download, and a few episodes to fit."""

from citynav_bt.geometry import Action
from tests.doubles import fake_episode

WORDS = "fly go turn left right up straight on and then stop the red tower to"
F, L, R, U = Action.FORWARD, Action.TURN_LEFT, Action.TURN_RIGHT, Action.UP
# They share a start, so only the words tell them apart.
ROUTES = {
    "turn left and fly on": [L] * 4 + [F] * 6,
    "turn right and fly on": [R] * 4 + [F] * 6,
    "go straight": [F] * 7,
    "go up then turn right": [U] * 3 + [R] * 6 + [F] * 5,
}


def handful():
    return [
        fake_episode(str(number), actions, instruction=words)
        for number, (words, actions) in enumerate(ROUTES.items())
    ]


def write_encoders(folder):
    """Return the keywords that name a tiny ResNet and a tiny BERT."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer, ResNetConfig, ResNetModel

    torch.manual_seed(0)
    sizes = ResNetConfig(embedding_size=4, hidden_sizes=[4, 8], depths=[1, 1], layer_type="basic")
    ResNetModel(sizes).save_pretrained(folder / "image")
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split()]
    BertTokenizer({token: n for n, token in enumerate(tokens)}).save_pretrained(folder / "text")
    sizes = BertConfig(
        vocab_size=len(tokens),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=1,
        intermediate_size=16,
    )
    BertModel(sizes).save_pretrained(folder / "text")
    return {"image_encoder": str(folder / "image"), "text_encoder": str(folder / "text")}


def write_untrained(path):
    """Write the network that a file is named after, with random weights."""
    from citynav_bt.models.policies.encoders import EncoderNames
    from citynav_bt.models.policies.networks import NETWORKS
    from citynav_bt.models.policies.waypoints import Grid, WaypointNetwork
    from citynav_bt.models.policies.weights import About, to_bytes

    image, text = write_encoders(path.parent).values()
    about = About(network=path.stem, encoders=EncoderNames(image=image, text=text))
    network = NETWORKS[path.stem](32, 8) if path.stem in NETWORKS else WaypointNetwork(8, Grid())
    path.write_bytes(to_bytes(network.state_dict(), about))
    return path
