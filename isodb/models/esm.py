"""ESM-2 (Lin et al. 2023) as an encoder of whole proteins and of sites within them."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch

from isodb.errors import IsodbError
from isodb.extras import require
from isodb.models.hardware import fast_dtype
from isodb.models.protocol import Array

LONGEST_PIECE = 1022
CONTEXT = 64
STANDARD_RESIDUES = "ACDEFGHIKLMNPQRSTVWY"
_TOKENS_A_BATCH = {"cpu": 512, "cuda": 65_536}  # A CPU is fastest within its cache.


class Passage(NamedTuple):
    """Residues that the model reads together, and the stretch of them that is wanted."""

    residues: str
    start: int
    end: int


def pieces(protein: str) -> list[Passage]:
    """A protein cut into as few equal pieces as the model can read."""
    edges = np.linspace(0, len(protein), -(-len(protein) // LONGEST_PIECE) + 1).astype(int)
    return [Passage(protein[start:end], 0, int(end - start)) for start, end in pairwise(edges)]


def in_context(protein: str, start: int, end: int) -> Passage:
    """The residues `start` up to `end`, with their surroundings."""
    first = max(0, start - CONTEXT)
    return Passage(protein[first : end + CONTEXT], start - first, end - first)


class Esm:
    """An ESM-2 checkpoint, by its Hugging Face name or its folder."""

    def __init__(self, name: str, device: str):
        transformers = require("transformers", extra="esm")
        transformers.logging.disable_progress_bar()
        try:
            kind = transformers.AutoConfig.from_pretrained(name).model_type
            if kind != "esm":
                raise ValueError(f"it is a {kind} model")
            self._tokenizer = transformers.EsmTokenizer.from_pretrained(name)
            network = transformers.EsmForMaskedLM.from_pretrained(name, use_safetensors=True)
        except (OSError, ValueError) as error:
            raise IsodbError(
                f"ESM-2 could not be loaded from {name!r} ({str(error).splitlines()[0]}). Give "
                "--model a Hugging Face name or, when offline, a folder that holds the model."
            ) from error
        digest = hashlib.sha256()
        for weights in network.parameters():
            digest.update(weights.detach().float().numpy())
        self.name, self.fingerprint = name, digest.hexdigest()[:16]
        self.width: int = network.config.hidden_size
        self._network, self._device = network.eval().to(device), device
        self._token_of = np.full(256, self._tokenizer.unk_token_id)
        for token, number in self._tokenizer.get_vocab().items():
            if len(token) == 1:
                self._token_of[ord(token)] = number
        standard = self._tokenizer.convert_tokens_to_ids(list(STANDARD_RESIDUES))
        self._standard = torch.tensor(standard, device=device)

    def encode(self, passages: Sequence[Passage]) -> Iterator[tuple[list[int], Array]]:
        """Yield batches of passages' numbers, each with a row of means over its wanted residues.

        A row is the last layer, then the entropy of the model's prediction, the log-likelihood of
        the residue, and how many residues were averaged. Only standard residues count.
        """
        waiting = sorted(range(len(passages)), key=lambda each: len(passages[each].residues))
        while waiting:
            size = max(1, _TOKENS_A_BATCH[self._device] // len(passages[waiting[-1]].residues))
            batch = waiting[-size:]
            del waiting[-size:]
            yield batch, self._means([passages[each] for each in batch])

    @torch.inference_mode()
    def _means(self, passages: list[Passage]) -> Array:
        tokens, wanted = self._tokens(passages)
        present = tokens != self._tokenizer.pad_token_id
        dtype = fast_dtype(self._device)
        with torch.autocast(self._device, dtype, enabled=dtype != torch.float32):
            layer = self._network.esm(tokens, attention_mask=present).last_hidden_state
            log_chances = self._network.lm_head(layer).float().log_softmax(-1)
        entropy = -(log_chances.exp() * log_chances).sum(-1, keepdim=True)
        likelihood = log_chances.gather(-1, tokens[..., None])
        weights = (wanted & torch.isin(tokens, self._standard)).float()
        counts = weights.sum(1, keepdim=True)
        sums = torch.einsum("pr,prd->pd", weights, torch.cat([layer, entropy, likelihood], -1))
        return torch.cat([sums / counts.clamp(min=1), counts], 1).cpu().numpy()

    def _tokens(self, passages: list[Passage]) -> tuple[torch.Tensor, torch.Tensor]:
        # The library's tokenizer works a residue at a time in Python, and would starve a GPU.
        shape = len(passages), max(len(passage.residues) for passage in passages) + 2
        tokens, wanted = np.full(shape, self._tokenizer.pad_token_id), np.zeros(shape, bool)
        tokens[:, 0] = self._tokenizer.cls_token_id
        for row, (residues, start, end) in enumerate(passages):
            letters = np.frombuffer(residues.encode("ascii", "replace"), np.uint8)
            tokens[row, 1 : len(letters) + 1] = self._token_of[letters]
            tokens[row, len(letters) + 1] = self._tokenizer.eos_token_id
            wanted[row, start + 1 : end + 1] = True
        return torch.from_numpy(tokens).to(self._device), torch.from_numpy(wanted).to(self._device)
