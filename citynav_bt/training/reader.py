"""Fits the reader's networks to labelled sentences."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from torch.nn.utils.rnn import pad_sequence

from citynav_bt.models.arithmetic import Arithmetic
from citynav_bt.models.layers import Floats
from citynav_bt.models.reader.encoder import Encoded, Encoder
from citynav_bt.models.reader.marks import QUALITIES, ROLES
from citynav_bt.models.reader.network import ROLE_NAMES, Span
from citynav_bt.training.examples import Chunk, Example, Variations, example_of
from citynav_bt.training.markup import Labelled
from citynav_bt.training.reader_network import LearningReader

MEMBERS = 2  # each is fitted on a core of its own
WORDS_A_BATCH = 480
LONG = 50  # words; longer sentences teach less for their cost, and sit out some epochs
KNOWN_LOSS = 0.25  # a sentence that last cost less than this is known
REVISED = 0.3  # the chance that a known sentence is taken again in an epoch
VARIED = 0.5  # the chance of taking a sentence's variation in its place
RATE, GENTLE_RATE = 2e-3, 3e-4
KEPT = 0.3  # the share of the weights that a fit started from, which keeps it from forgetting
DECAY = 0.05
WARM_UP = 0.04
SMOOTHING = 0.01
ENCODING_SHARE = 0.3  # of the time
_IGNORED = -100


@dataclass(frozen=True, eq=False)
class _Lesson:
    encoded: Encoded
    tags: list[int]
    spans: list[Span]
    marks: list[Chunk]


def fit_reader(
    sentences: Sequence[Labelled],
    base: str,
    epochs: int,
    seed: int = 0,
    watch: Callable[[float], None] = lambda share_done: None,
    start: Sequence[Mapping[str, Floats]] = (),
) -> list[dict[str, Floats]]:
    """Return each member's weights, from nothing or gently on from those of `start`.

    Each sentence, and a variation of every other, is encoded once: in int8 where the CPU has it.
    """
    torch.manual_seed(seed)
    encoder = Encoder(base, Arithmetic.of("cpu", "int8"))
    examples = [example for example in map(example_of, sentences) if example]
    variations = Variations(examples, Random(seed))
    forms = [
        [each] if number % 2 or _length(each) > LONG else [each, variations.of(each)]
        for number, each in enumerate(examples)
    ]
    members = [LearningReader(encoder.size) for _ in range(len(start) or MEMBERS)]
    for member, weights in zip(members, start, strict=False):
        member.load_state_dict({name: torch.from_numpy(it) for name, it in weights.items()})

    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, threads // MEMBERS))  # small batches gain little from more
    try:
        with ThreadPoolExecutor(min(MEMBERS, threads)) as pool:
            parts = [forms[at : at + 200] for at in range(0, len(forms), 200)]
            lessons: list[list[_Lesson]] = []
            for part in pool.map(lambda part: _lessons(encoder, part), parts):
                lessons += part
                watch(ENCODING_SHARE * len(lessons) / len(forms))

            def fit(number: int) -> None:
                member, rng = members[number], Random(f"{seed} {number}")
                if not start:
                    _standardise(member, lessons)
                for done in _fitting(member, lessons, epochs, GENTLE_RATE if start else RATE, rng):
                    watch(ENCODING_SHARE + (1 - ENCODING_SHARE) * done)

            list(pool.map(fit, range(len(members))))
    finally:
        torch.set_num_threads(threads)
    fitted = [member.weights() for member in members]
    for weights, before in zip(fitted, start, strict=False):
        weights |= {name: KEPT * before[name] + (1 - KEPT) * it for name, it in weights.items()}
    return fitted


def _standardise(network: LearningReader, lessons: list[list[_Lesson]]) -> None:
    sampled = [torch.from_numpy(forms[0].encoded.vectors) for forms in lessons[::10]]
    sample = torch.cat(sampled).float()
    network.mean, network.spread = sample.mean(dim=0), sample.std(dim=0).clamp(min=1e-2)


def _fitting(
    network: LearningReader, lessons: list[list[_Lesson]], epochs: int, rate: float, rng: Random
) -> Iterator[float]:
    """Fit a network, and yield the share that is done after each step."""
    optimiser = torch.optim.AdamW(
        network.parameters(), betas=(0.9, 0.98), weight_decay=DECAY, fused=True
    )
    known: dict[_Lesson, bool] = {}
    for epoch in range(epochs):
        chosen = [forms[-1] if rng.random() < VARIED else forms[0] for forms in lessons]
        chosen = [each for each in chosen if not known.get(each) or rng.random() < REVISED]
        batches = _batches([it for it in chosen if len(it.tags) <= LONG or rng.random() < 0.6], rng)
        for index, batch in enumerate(batches, 1):
            done = (epoch + index / len(batches)) / epochs
            optimiser.param_groups[0]["lr"] = rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            optimiser.zero_grad()
            loss, misses = _loss(network, batch)
            known |= zip(batch, (misses < KNOWN_LOSS).tolist(), strict=True)
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimiser.step()
            yield done
    network.eval()


def _length(example: Example) -> int:
    return sum(len(chunk.words) for chunk in example)


def _lessons(encoder: Encoder, sentences: list[list[Example]]) -> list[list[_Lesson]]:
    """Return each sentence's forms, but for those that are too long for the encoder."""
    words = {
        form: [word for chunk in form for word in chunk.words] for it in sentences for form in it
    }
    words = {
        form: each for form, each in words.items() if encoder.words_that_fit(each) == len(each)
    }
    encoded = dict(zip(words, encoder.encode(list(words.values())), strict=True))
    lessons = [[_lesson(encoded[form], form) for form in it if form in encoded] for it in sentences]
    return [forms for forms in lessons if forms]


def _lesson(encoded: Encoded, example: Example) -> _Lesson:
    tags: list[int] = []
    spans: list[Span] = []
    for chunk in example:
        if chunk.role is None:
            tags.append(0)
            continue
        role = ROLE_NAMES.index(chunk.role)
        spans.append((len(tags), len(tags) + len(chunk.words) - 1, role))
        tags += [1 + 2 * role] + [2 + 2 * role] * (len(chunk.words) - 1)
    return _Lesson(encoded, tags, spans, [chunk for chunk in example if chunk.role])


def _batches(lessons: list[_Lesson], rng: Random) -> list[list[_Lesson]]:
    """Group sentences of like length, so that little is padding."""
    batches: list[list[_Lesson]] = []
    for lesson in sorted(lessons, key=lambda each: len(each.tags) + rng.random()):
        if not batches or len(lesson.tags) * (len(batches[-1]) + 1) > WORDS_A_BATCH:
            batches.append([])
        batches[-1].append(lesson)
    rng.shuffle(batches)
    return batches


def _loss(network: LearningReader, batch: list[_Lesson]) -> tuple[Tensor, Tensor]:
    """Return the batch's loss, and minus the log of each sentence's chance of being all right."""
    words = network.words([lesson.encoded for lesson in batch])
    loss, misses = _choice_loss(network.tags(network.dropout(words)), [it.tags for it in batch])
    marked = [row for row, lesson in enumerate(batch) if lesson.spans]
    if marked:
        marks, swaps = network.marks(words[marked], [batch[row].spans for row in marked])
        chunks = [batch[row].marks for row in marked]
        for name, head in network.qualities.items():
            wanted = [[_value_number(chunk, name) for chunk in row] for row in chunks]
            own_loss, own_misses = _choice_loss(head(marks), wanted)
            loss, misses[marked] = loss + own_loss, misses[marked] + own_misses
        ranks = _padded([[chunk.rank for chunk in row] for row in chunks])
        pairs = (ranks[:, None, :] != _IGNORED).expand_as(swaps).triu(1)
        swapped = (ranks[:, :, None] > ranks[:, None, :]).float()
        of_order = binary_cross_entropy_with_logits(swaps, swapped, reduction="none") * pairs
        loss, misses[marked] = loss + of_order.sum(), misses[marked] + of_order.detach().sum((1, 2))
    return loss / WORDS_A_BATCH, misses


def _value_number(chunk: Chunk, quality: str) -> int:
    if quality not in ROLES[chunk.role or ""]:
        return _IGNORED
    values = enumerate(QUALITIES[quality], 1)
    return next((number for number, value in values if value in chunk.values), 0)


def _choice_loss(scores: Tensor, wanted: list[list[int]]) -> tuple[Tensor, Tensor]:
    """Return the loss, and each sentence's part of it beyond what the smoothing costs."""
    flat, right = scores.flatten(0, 1), _padded(wanted).flatten()
    misses = (cross_entropy(flat.detach(), right, reduction="none") - 2 * SMOOTHING).clamp(min=0)
    loss = cross_entropy(flat, right, reduction="sum", label_smoothing=SMOOTHING)
    return loss, misses.view(len(wanted), -1).sum(dim=1)


def _padded(rows: list[list[int]]) -> Tensor:
    return pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=_IGNORED)
