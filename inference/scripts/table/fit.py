"""Fits the token table: fit.py DATA PACKAGES CACHE OUTPUT. See docs/models.md.

A token's vector is a linear map of what the model itself knows of the token, plus a correction of
its own, times a weight. The map serves rare tokens, and the corrections common ones. The sum over a
text is trained to point as the model's vector does, and to order similar texts as the model does.
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import teacher
from corpus import corpus
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from teacher import WIDTH, Floats, unit

TOKENS = 30522
UNK = 100
# The ids below this are special, unused or single characters.
FIRST_WORD = 1996
# As in src/local/table.rs.
HALF_SHARE_POSITION = 12

EPOCHS = 3
BATCH = 512
REPEATS = {"said": 2, "prompts": 2, "openings": 3}
# The weight and the temperature of the loss on similarities.
SIMILARITY, TEMPERATURE = 0.3, 0.1
# How much of the direction that all chat has in common is removed.
CENTRING = 0.3


class Adam:
    """Moves an array, in place, up its gradient."""

    def __init__(self, values: Floats, rate: float) -> None:
        self.values, self.rate, self.steps = values, rate, 0
        self.mean, self.square = np.zeros_like(values), np.zeros_like(values)

    def step(self, gradient: Floats, decay: float) -> None:
        self.steps += 1
        self.mean += 0.1 * (gradient - self.mean)
        self.square += 0.01 * (gradient * gradient - self.square)
        mean, square = self.mean / (1 - 0.9**self.steps), self.square / (1 - 0.99**self.steps)
        self.values += decay * self.rate * mean / (np.sqrt(square) + 1e-9)


def pooling(texts: list[list[int]]) -> csr_matrix:
    """Each token's weight in each text."""
    shares = [1 / (1 + np.arange(len(text), dtype="f") / HALF_SHARE_POSITION) for text in texts]
    starts = np.cumsum([0, *map(len, texts)])
    shape = (len(texts), TOKENS)
    matrix = csr_matrix((np.concatenate(shares), np.concatenate(texts), starts), shape)
    matrix.sum_duplicates()
    return matrix.sqrt()


def token_features(cache: Path) -> Floats:
    """Each token's vector as a text by itself, beside its input embedding."""
    alone = teacher.embed([[token] for token in range(TOKENS)], cache)
    weights = onnx.load(teacher.download("onnx/model.onnx")).graph.initializer
    inputs = next(onnx.numpy_helper.to_array(it) for it in weights if "word_emb" in it.name)
    return np.hstack([unit(it - it[FIRST_WORD:].mean(axis=0)) for it in (alone, inputs)])


def batches(targets: Floats, rng: np.random.Generator) -> NDArray[np.int64]:
    """One epoch, in runs of 16 similar texts, which the loss on similarities needs."""
    count = len(targets)
    order = rng.permutation(count)
    centres = targets[rng.choice(count, count // 64)]
    nearest = [(part @ centres.T).argmax(axis=1) for part in np.array_split(targets[order], 20)]
    order = order[np.argsort(np.concatenate(nearest), kind="stable")]
    order = rng.permutation(order[: count // 16 * 16].reshape(-1, 16)).ravel()
    return order[: count // BATCH * BATCH].reshape(-1, BATCH)


def neighbours(vectors: Floats) -> Floats:
    """For each text, a softmax over its cosines with the others."""
    logits = (vectors @ vectors.T - 9 * np.eye(len(vectors), dtype="f")) / TEMPERATURE
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def gradient(sums: Floats, targets: Floats) -> Floats:
    """The direction in which each text's sum should move."""
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    vectors = sums / lengths
    error = neighbours(targets) - neighbours(vectors)
    pull = targets + SIMILARITY * ((error + error.T) @ vectors) / TEMPERATURE
    pull /= 1 + 2 * SIMILARITY
    return np.asarray((pull - vectors * (pull * vectors).sum(axis=1, keepdims=True)) / lengths)


def fit(pools: csr_matrix, targets: Floats, features: Floats) -> Floats:
    rng = np.random.default_rng(0)
    counts = np.bincount(pools.indices, minlength=TOKENS).astype("f")
    linear = Adam(np.eye(2 * WIDTH, WIDTH, dtype="f"), 0.002)
    salience = Adam(np.zeros(2 * WIDTH, "f"), 0.01)
    corrections = np.zeros((TOKENS, WIDTH), "f")
    log_weights = np.log(0.003 / (0.003 + counts / counts.sum()))
    curvature, squares = np.zeros(TOKENS, "f"), np.zeros(TOKENS, "f")
    steps = EPOCHS * (len(targets) // BATCH)
    for _ in range(EPOCHS):
        for batch in batches(targets, rng):
            decay = 1 - linear.steps / steps
            pool = pools[batch]
            ids, columns = np.unique(pool.indices, return_inverse=True)
            known, own = features[ids], corrections[ids]
            weights = np.exp(log_weights[ids] + known @ salience.values)
            pool = csr_matrix((pool.data * weights[columns], columns, pool.indptr))
            pooled, by_token = pool @ known, pool.T.tocsr()
            sums = pooled @ linear.values + pool @ own

            for_sums = gradient(sums, targets[batch])
            for_own = by_token @ for_sums
            for_known = by_token @ (for_sums @ linear.values.T)
            for_weights = (for_own * own).sum(axis=1) + (for_known * known).sum(axis=1)
            linear.step(pooled.T @ for_sums, decay)
            salience.step(for_weights @ known, decay)
            squares[ids] += for_weights**2
            log_weights[ids] += 0.1 * decay * for_weights / np.sqrt(squares[ids] + 0.02)

            # A ridge regression by diagonal Newton steps, so a rare token learns from few texts.
            added = by_token.power(2) @ (1 / (sums * sums).sum(axis=1))
            curvature[ids] += added
            rates = decay / (1 + curvature[ids] / 4 + 2 * added)
            ridge = np.bincount(columns).astype("f") / counts[ids]
            corrections[ids] += rates[:, None] * (for_own - ridge[:, None] * own)
        curvature /= 2
    weights = np.exp(log_weights + features @ salience.values)
    return np.asarray(weights[:, None] * (features @ linear.values + corrections))


def centred(table: Floats, chat: csr_matrix) -> Floats:
    """Sums of unrelated texts are more alike than the model's vectors are. This narrows the gap,
    so that a relevance floor keeps its meaning and a store can hold both kinds of vector."""
    common = unit(unit(chat @ table).mean(axis=0, keepdims=True))
    return np.asarray(table - CENTRING * (table @ common.T) @ common)


def pack(table: Floats) -> bytes:
    """The format that src/local/table.rs describes."""
    lengths = np.linalg.norm(table, axis=1, keepdims=True)
    lengths /= np.median(lengths[FIRST_WORD:])
    # An unknown word, which is most often an emoji, counts for a third of a usual one.
    lengths[UNK] = 1 / 3
    # 0.586 standard deviations is the best step for eight levels of a normal distribution.
    codes = np.clip(np.rint(unit(table) * WIDTH**0.5 / 0.586 + 3.5), 0, 7)
    scales = lengths / np.linalg.norm(codes - 3.5, axis=1, keepdims=True)
    padded = np.pad(codes.astype("<u4"), ((0, 0), (0, 400 - WIDTH))).reshape(-1, 10, 40)
    words = (padded << 3 * np.arange(10, dtype="<u4")[:, None]).sum(axis=1, dtype="<u4")
    return np.hstack([words, scales.astype("<f4").view("<u4")]).tobytes()


def main(data: Path, packages: Path, cache: Path, output: Path) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    tokenizer = teacher.load_tokenizer()
    parts, texts, targets = {}, [], []
    for source, part in corpus(data, packages, tokenizer).items():
        ids = [tokenizer.encode(text).ids[: teacher.MAX_TOKENS] for text in part]
        print(f"{source}: {len(ids)} texts, {sum(map(len, ids))} tokens", flush=True)
        parts[source] = ids
        texts += ids * REPEATS.get(source, 1)
        targets += [teacher.embed(ids, cache)] * REPEATS.get(source, 1)
    kept = [place for place, text in enumerate(texts) if text]
    pools = pooling([texts[place] for place in kept])
    table = fit(pools, np.concatenate(targets)[kept], token_features(cache))
    chat = pooling(parts["said"] + parts["openings"] * REPEATS["openings"])
    output.write_bytes(pack(centred(table, chat)))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
