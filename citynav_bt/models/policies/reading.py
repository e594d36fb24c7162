"""How a policy's network reads its instruction."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm
from torch.nn.utils.rnn import pad_sequence

WIDTH = 128  # of a word's encoding, of the summary, and of a network's state
DROPOUT = 0.2

_FOCI = (8.0, 14.0, 22.0, 34.0)  # the tokens round which the summary's parts begin by looking
_BLUR = 0.6  # of a focus


@dataclass(frozen=True)
class Reading:
    """A batch of instructions."""

    words: Tensor  # (batch, tokens, WIDTH)
    is_word: Tensor  # (batch, tokens): false for padding
    summary: Tensor  # (batch, WIDTH)


class InstructionReader(nn.Module):
    """A two-way LSTM, and a summary that pools its outputs by attention.

    The published networks take the LSTM's last state for the summary. From a thousand
    instructions, that learns nothing of which way to turn.
    """

    def __init__(self, word_size: int) -> None:
        super().__init__()
        self.word = nn.Linear(word_size, WIDTH // 2)
        self.dropout = nn.Dropout(DROPOUT)
        self.onward = nn.LSTM(WIDTH // 2, WIDTH // 2, batch_first=True)
        self.backward = nn.LSTM(WIDTH // 2, WIDTH // 2, batch_first=True)
        self.foci = nn.Parameter(torch.tensor(_FOCI))
        self.interest = nn.Linear(WIDTH, len(_FOCI))
        self.gist = nn.Linear(WIDTH, WIDTH // len(_FOCI))

    def forward(self, instructions: Sequence[Tensor]) -> Reading:
        """Encode instructions in both directions. Padding comes last in each, so it is unseen."""
        padded = pad_sequence(list(instructions), batch_first=True).float()
        tokens = self.dropout(self.word(padded))
        lengths = torch.tensor([[len(each)] for each in instructions], device=tokens.device)
        places = torch.arange(tokens.shape[1], device=tokens.device)
        mirrored = (lengths - 1 - places).clamp(min=0)[..., None].expand_as(tokens)
        backward = self.backward(tokens.gather(1, mirrored))[0].gather(1, mirrored)
        words = layer_norm(torch.cat([self.onward(tokens)[0], backward], dim=-1), [WIDTH])

        is_word = places < lengths
        aside = ((places[:, None] - self.foci) / (_BLUR * self.foci)).square() / 2
        interest = (self.interest(words) - aside).masked_fill(~is_word[..., None], -torch.inf)
        return Reading(words, is_word, (interest.softmax(1).mT @ self.gist(words)).flatten(1))
