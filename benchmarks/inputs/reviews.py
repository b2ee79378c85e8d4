"""Rates product reviews with a small network, top to bottom. Input for the server benchmarks."""

import json
import math
import random
import re
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset

DATA = Path("data")
OUTPUT = Path("runs") / "reviews"
SEED = 13
VOCABULARY = 20_000
LENGTH = 96
WIDTH = 96
HEADS: int = 4
LAYERS = 2
CLASSES = 5
BATCH_SIZE = 128
EPOCHS = 12
LEARNING_RATE = 2e-3
NUMERIC = ["price", "helpful", "age_days", "words", "exclamations", "verified"]

random.seed(SEED)
np.random.seed(SEED)
torch.manual_seed(SEED)
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
OUTPUT.mkdir(parents=True, exist_ok=True)

# The tables

reviews = pd.read_csv(DATA / "reviews.csv", parse_dates=["written"], dtype={"product": "string"})
products = pd.read_json(DATA / "products.jsonl", lines=True)
votes = pd.read_csv(DATA / "votes.tsv", sep="\t", usecols=["review", "helpful"])

reviews = reviews.dropna(subset=["text", "stars"])
reviews = reviews.drop_duplicates(subset=["author", "product"], keep="last")
reviews["stars"] = reviews["stars"].round().clip(1, CLASSES).astype("int64")
products["price"] = pd.to_numeric(products["price"], errors="coerce")
products["price"] = products["price"].fillna(products["price"].median())
products["shelf"] = products["category"].str.split("/").str[0].str.lower()

helpful = votes.groupby("review", as_index=False)["helpful"].sum()
table = reviews.merge(products, on="product", how="inner", validate="many_to_one")
table = table.merge(helpful, left_on="id", right_on="review", how="left")
table["helpful"] = np.log1p(table["helpful"].fillna(0))
table["age_days"] = (table["written"].max() - table["written"]).dt.days
table["words"] = table["text"].str.count(r"\w+")
table["exclamations"] = table["text"].str.count("!").clip(upper=10)
table["verified"] = table["verified"].map({"yes": 1.0, "no": 0.0}).fillna(0.5)
table["band"] = pd.qcut(table["price"], 5, labels=False, duplicates="drop")
table = table.sort_values("written", kind="stable").reset_index(drop=True)

print(table.describe(percentiles=[0.1, 0.5, 0.9]).round(2))
print(pd.crosstab(table["shelf"], table["stars"], normalize="index").round(2))
monthly = table.set_index("written")["stars"].resample("MS").agg(["mean", "count"])
monthly["smooth"] = monthly["mean"].rolling(3, min_periods=1, center=True).mean()
monthly.to_csv(OUTPUT / "monthly.csv", float_format="%.3f")

# The newest reviews are held out.

first_validation = int(len(table) * 0.8)
first_test = int(len(table) * 0.9)
training_table = table.iloc[:first_validation]
means = training_table[NUMERIC].mean()
spreads = training_table[NUMERIC].std(ddof=0).replace(0, 1)
numbers = ((table[NUMERIC] - means) / spreads).to_numpy(dtype=np.float32)
numbers = np.clip(np.nan_to_num(numbers), -5, 5)
shelves, shelf_names = pd.factorize(table["shelf"], sort=True)

# Words

WORD = re.compile(r"[a-z']+|[!?]")
counts = Counter()
for text in training_table["text"]:
    counts.update(WORD.findall(text.lower()))
common = [word for word, count in counts.most_common(VOCABULARY - 2) if count > 1]
word_ids = {word: number for number, word in enumerate(common, start=2)}
(OUTPUT / "words.json").write_text(json.dumps(word_ids, indent=0), encoding="utf-8")


def encode(text):
    ids = [word_ids.get(word, 1) for word in WORD.findall(text.lower())][:LENGTH]
    return np.pad(np.array(ids, dtype=np.int64), (0, LENGTH - len(ids)), mode="constant")


tokens = torch.from_numpy(np.stack([encode(text) for text in table["text"]], axis=0))
extras = torch.as_tensor(numbers, dtype=torch.float32)
shelf_ids = torch.as_tensor(shelves, dtype=torch.long)
labels = torch.tensor(table["stars"].to_numpy() - 1)

parts = {
    "training": slice(0, first_validation),
    "validation": slice(first_validation, first_test),
    "test": slice(first_test, len(table)),
}
loaders = {}
for name, part in parts.items():
    dataset = TensorDataset(tokens[part], extras[part], shelf_ids[part], labels[part])
    loaders[name] = DataLoader(dataset, batch_size=BATCH_SIZE, shuffle=name == "training")

# The network

embedding = nn.Embedding(VOCABULARY, WIDTH, padding_idx=0)
shelf_embedding = nn.Embedding(len(shelf_names), 16)
steps = torch.arange(LENGTH, dtype=torch.float32).unsqueeze(1)
rates = torch.exp(torch.arange(0, WIDTH, 2) * (-math.log(1000.0) / WIDTH))
positions = torch.cat([torch.sin(steps * rates), torch.cos(steps * rates)], dim=1).to(device)

layer = nn.TransformerEncoderLayer(
    WIDTH, HEADS, dim_feedforward=2 * WIDTH, dropout=0.1, activation="gelu", batch_first=True
)
encoder = nn.TransformerEncoder(layer, LAYERS, enable_nested_tensor=False)
phrases = nn.Sequential(
    nn.Conv1d(WIDTH, WIDTH, kernel_size=3, padding="same"),
    nn.BatchNorm1d(WIDTH),
    nn.ReLU(),
    nn.Conv1d(WIDTH, WIDTH, kernel_size=5, padding=2, groups=8),
    nn.AdaptiveMaxPool1d(1),
    nn.Flatten(),
)
head = nn.Sequential(
    nn.LayerNorm(2 * WIDTH + 16 + len(NUMERIC)),
    nn.Linear(2 * WIDTH + 16 + len(NUMERIC), 128),
    nn.SiLU(),
    nn.Dropout(0.3),
    nn.Linear(128, CLASSES),
)
network = nn.ModuleList([embedding, shelf_embedding, encoder, phrases, head]).to(device)
nn.init.normal_(embedding.weight, std=0.02)
nn.init.zeros_(head[-1].bias)
print(sum(each.numel() for each in network.parameters()), "parameters")


def rate(words, extra, shelf):
    padding = words == 0
    hidden = encoder(embedding(words) + positions, src_key_padding_mask=padding)
    kept = (~padding).unsqueeze(-1).float()
    average = (hidden * kept).sum(dim=1) / kept.sum(dim=1).clamp(min=1)
    strongest = phrases(hidden.transpose(1, 2))
    return head(torch.cat([average, strongest, shelf_embedding(shelf), extra], dim=-1))


@torch.inference_mode()
def predict(loader):
    network.eval()
    guesses = []
    for words, extra, shelf, _ in loader:
        scores = rate(words.to(device), extra.to(device), shelf.to(device))
        guesses.append(F.softmax(scores, dim=-1).cpu())
    return torch.cat(guesses)


trial = rate(
    torch.ones(2, LENGTH, dtype=torch.long, device=device),
    torch.zeros(2, len(NUMERIC), device=device),
    torch.zeros(2, dtype=torch.long, device=device),
)
assert trial.shape == (2, CLASSES)

# Training

frequencies = torch.bincount(labels[parts["training"]], minlength=CLASSES).float()
weights = (frequencies.sum() / frequencies.clamp(min=1)).sqrt()
criterion = nn.CrossEntropyLoss(weight=(weights / weights.mean()).to(device), label_smoothing=0.05)
optimizer = torch.optim.AdamW(network.parameters(), lr=LEARNING_RATE, betas=(0.9, 0.98))
scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(
    optimizer, mode="min", factor=0.5, patience=1
)

history = []
best_error = math.inf
for epoch in range(1, EPOCHS + 1):
    started = time.perf_counter()
    network.train()
    total = 0.0
    for words, extra, shelf, stars in loaders["training"]:
        dropped = words.masked_fill((torch.rand(words.shape) < 0.05) & (words > 0), 1)
        scores = rate(dropped.to(device), extra.to(device), shelf.to(device))
        loss = criterion(scores, stars.to(device))
        optimizer.zero_grad(set_to_none=True)
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        total += loss.item() * len(stars)

    chances = predict(loaders["validation"])
    expected = chances @ torch.arange(CLASSES, dtype=torch.float32)
    truth = labels[parts["validation"]]
    error = F.l1_loss(expected, truth.float(), reduction="mean").item()
    accuracy = (chances.argmax(dim=1) == truth).float().mean().item()
    scheduler.step(error)
    history.append(
        {
            "epoch": epoch,
            "loss": total / first_validation,
            "error": error,
            "accuracy": accuracy,
            "seconds": time.perf_counter() - started,
        }
    )
    print(f"epoch {epoch}: error {error:.3f}, accuracy {accuracy:.1%}")
    if error < best_error:
        best_error = error
        torch.save(network.state_dict(), OUTPUT / "best.pt")

curve = pd.DataFrame(history).set_index("epoch")
curve["gain"] = -curve["error"].diff()
curve.to_json(OUTPUT / "curve.json", orient="index", indent=2)

# How well it does

network.load_state_dict(torch.load(OUTPUT / "best.pt", map_location=device, weights_only=True))
chances = predict(loaders["test"])
confidence, guess = chances.max(dim=1)
results = table.iloc[parts["test"]].assign(guess=guess.numpy() + 1, confidence=confidence.numpy())
results["right"] = results["guess"] == results["stars"]
results["miss"] = (results["guess"] - results["stars"]).abs()

confusion = results.pivot_table(
    index="stars", columns="guess", values="id", aggfunc="count", fill_value=0
)
recall = np.diag(confusion.to_numpy()) / confusion.sum(axis=1).to_numpy()
results["bucket"] = pd.cut(results["confidence"], np.linspace(0, 1, 11), include_lowest=True)
calibration = results.groupby("bucket", observed=True).agg(
    claimed=("confidence", "mean"), right=("right", "mean"), reviews=("id", "size")
)
gap = np.average(
    (calibration["claimed"] - calibration["right"]).abs(), weights=calibration["reviews"]
)

generator = np.random.default_rng(SEED)
misses = results["miss"].to_numpy()
resampled = [generator.choice(misses, size=len(misses), replace=True).mean() for _ in range(500)]
low, high = np.quantile(resampled, [0.025, 0.975], method="nearest")

by_shelf = results.groupby("shelf")["miss"].agg(["mean", "size"]).sort_values("mean")
worst = results.nlargest(25, ["miss", "confidence"])[["product", "stars", "guess", "text"]]
worst.to_csv(OUTPUT / "worst.csv", index=False)

vectors = F.normalize(embedding.weight.detach().cpu(), dim=1)
neighbours = {}
for word in ["great", "broken", "refund"]:
    likeness = vectors @ vectors[word_ids.get(word, 1)]
    nearest = torch.topk(likeness, 6).indices[1:].tolist()
    neighbours[word] = [common[number - 2] for number in nearest if 2 <= number < len(common) + 2]

summary = {
    "error": [float(low), float(misses.mean()), float(high)],
    "recall": np.round(recall, 3).tolist(),
    "calibration": float(gap),
    "shelves": by_shelf["mean"].round(3).to_dict(),
    "neighbours": neighbours,
}
(OUTPUT / "summary.json").write_text(json.dumps(summary, indent=2), encoding="utf-8")
print(confusion.to_string())
