"""Merges the tokens of a picture that say the same, so that later layers have fewer to work on.

The method is that of Bolya et al., "Token Merging: Your ViT But Faster".
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True, eq=False)
class Groups:
    """Which of a picture's first tokens each present one stands for."""

    places: Tensor  # (picture, first token): the present token that holds it
    sizes: Tensor  # (picture, present token)

    @classmethod
    def of_one(cls, tokens: Tensor) -> Self:
        sizes = tokens.new_ones(tokens.shape[:2])
        return cls(sizes.long().cumsum(dim=1) - 1, sizes)

    @property
    def attention_bias(self) -> Tensor:
        """With it, a token is heard as all its members would be."""
        return self.sizes.log()[:, None, None]

    def spread(self, tokens: Tensor) -> Tensor:
        """Return the present token for each of the first ones."""
        return tokens.gather(1, self.places[..., None].expand(-1, -1, tokens.shape[2]))


def merged(tokens: Tensor, groups: Groups, keys: Tensor, left: int) -> tuple[Tensor, Groups]:
    """Merge the tokens whose keys are most alike, until so many are `left`, if over half."""
    left = max(left, tokens.shape[1] // 2 + 1)
    places = _places(keys, left)

    def summed(values: Tensor) -> Tensor:
        weighed = values * groups.sizes[..., None]
        sums = weighed.new_zeros(len(values), left, values.shape[2])
        return sums.scatter_add_(1, places[..., None].expand_as(weighed), weighed)

    sizes = summed(torch.ones_like(tokens[..., :1]))
    # A plain mean would be shorter than its members, which the later layers take for faintness.
    lengths = summed(tokens.norm(dim=2, keepdim=True)) / sizes
    tokens = functional.normalize(summed(tokens), dim=2) * lengths
    return tokens, Groups(places.gather(1, groups.places), sizes[..., 0])


def _places(keys: Tensor, left: int) -> Tensor:
    """Return where each token goes: some at even places join their likest at an odd one."""
    count = keys.shape[1]
    units = functional.normalize(keys, dim=2)
    # The first is CLIP's summary, and stays by itself.
    likeness, likest = (units[:, 2::2] @ units[:, 1::2].mT).max(dim=2)
    joining = likeness.topk(count - left).indices
    own = torch.arange(count, device=keys.device).expand(len(keys), -1)
    joined = own.scatter(1, 2 * joining + 2, 2 * likest.gather(1, joining) + 1)
    return (joined == own).cumsum(dim=1).gather(1, joined) - 1
