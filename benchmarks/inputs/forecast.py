"""Forecasts each shop's daily sales with a small transformer. Input for the server benchmarks."""

import argparse
import json
import logging
import math
import random
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset, WeightedRandomSampler, random_split

log = logging.getLogger("forecast")

FEATURES = ["sales", "price", "promotion", "weekday_sin", "weekday_cos", "trend"]
QUANTILES = (0.1, 0.5, 0.9)


@dataclass
class Config:
    history: int = 56
    horizon: int = 14
    width: int = 128
    heads: int = 8
    layers: int = 3
    dropout: float = 0.1
    batch_size: int = 64
    epochs: int = 20
    learning_rate: float = 3e-4
    weight_decay: float = 0.01
    patience: int = 4
    seed: int = 0


def seed_everything(seed):
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


def read_tables(folder: Path):
    sales = pd.read_csv(folder / "sales.csv", parse_dates=["date"], dtype={"shop": "category"})
    prices = pd.read_csv(folder / "prices.csv", sep=";", decimal=",")
    prices["date"] = pd.to_datetime(prices["date"], format="%d.%m.%Y", errors="coerce")
    prices = prices.dropna(subset=["date"]).drop_duplicates(["shop", "date"], keep="last")
    table = pd.merge(sales, prices, on=["shop", "date"], how="left", validate="one_to_one")
    return table.sort_values(["shop", "date"]).reset_index(drop=True)


def fill_calendar(table: pd.DataFrame):
    days = pd.date_range(table["date"].min(), table["date"].max(), freq="D")
    index = pd.MultiIndex.from_product([table["shop"].unique(), days], names=["shop", "date"])
    table = table.set_index(["shop", "date"]).reindex(index)
    table["sales"] = table["sales"].fillna(0).clip(lower=0)
    table["price"] = table.groupby(level="shop")["price"].ffill()
    return table.reset_index()


def add_features(table: pd.DataFrame):
    weekday = table["date"].dt.dayofweek.to_numpy()
    usual_price = table.groupby("shop")["price"].transform("median")
    table = table.assign(
        weekday_sin=np.sin(2 * np.pi * weekday / 7),
        weekday_cos=np.cos(2 * np.pi * weekday / 7),
        promotion=(table["price"] < 0.9 * usual_price).astype("float32"),
        sales=np.log1p(table["sales"]),
    )
    rolling = table.groupby("shop")["sales"].rolling(28, min_periods=1).mean()
    table["trend"] = rolling.reset_index(level=0, drop=True)
    table["size"] = pd.qcut(table["trend"], 4, labels=False, duplicates="drop")
    return table


class Windows(Dataset):
    def __init__(self, table: pd.DataFrame, config: Config):
        self.config = config
        self.series = []
        self.starts = []
        for number, (_, shop) in enumerate(table.groupby("shop", observed=True)):
            values = np.nan_to_num(shop[FEATURES].to_numpy(dtype=np.float32))
            self.series.append(torch.from_numpy(values))
            last = len(values) - config.history - config.horizon
            self.starts.extend((number, start) for start in range(0, last, 7))

    def __len__(self):
        return len(self.starts)

    def __getitem__(self, item):
        shop, start = self.starts[item]
        middle = start + self.config.history
        series = self.series[shop]
        return shop, series[start:middle], series[middle : middle + self.config.horizon, 0]


class Positions(nn.Module):
    def __init__(self, width, length=512):
        super().__init__()
        steps = torch.arange(length).unsqueeze(1)
        rates = torch.exp(torch.arange(0, width, 2) * (-math.log(10000.0) / width))
        table = torch.zeros(length, width)
        table[:, 0::2] = torch.sin(steps * rates)
        table[:, 1::2] = torch.cos(steps * rates)
        self.register_buffer("table", table, persistent=False)

    def forward(self, x):
        return x + self.table[: x.size(1)]


class Block(nn.Module):
    def __init__(self, config: Config):
        super().__init__()
        self.before_attention = nn.LayerNorm(config.width)
        self.attention = nn.MultiheadAttention(
            config.width, config.heads, dropout=config.dropout, batch_first=True
        )
        self.before_mixing = nn.LayerNorm(config.width)
        self.mixing = nn.Sequential(
            nn.Linear(config.width, 4 * config.width),
            nn.GELU(),
            nn.Dropout(config.dropout),
            nn.Linear(4 * config.width, config.width),
        )

    def forward(self, x, mask):
        normal = self.before_attention(x)
        attended, _ = self.attention(normal, normal, normal, attn_mask=mask, need_weights=False)
        x = x + attended
        return x + self.mixing(self.before_mixing(x))


class Forecaster(nn.Module):
    def __init__(self, config: Config, shops: int):
        super().__init__()
        self.config = config
        self.shop = nn.Embedding(shops, config.width)
        self.smooth = nn.Conv1d(len(FEATURES), config.width, 7, padding=3, padding_mode="replicate")
        self.normalise = nn.GroupNorm(8, config.width)
        self.positions = Positions(config.width)
        self.blocks = nn.ModuleList([Block(config) for _ in range(config.layers)])
        self.summary = nn.GRU(config.width, config.width, batch_first=True)
        self.head = nn.Linear(config.width, config.horizon * len(QUANTILES))
        nn.init.xavier_uniform_(self.head.weight, gain=nn.init.calculate_gain("linear"))

    def forward(self, shop, history):
        x = self.normalise(self.smooth(history.transpose(1, 2)))
        x = F.dropout(F.relu(x), self.config.dropout, self.training).transpose(1, 2)
        x = self.positions(x) + self.shop(shop).unsqueeze(1)
        mask = torch.triu(torch.ones(x.size(1), x.size(1), dtype=torch.bool), diagonal=1)
        for block in self.blocks:
            x = block(x, mask.to(x.device))
        _, last = self.summary(x)
        return self.head(last[-1]).view(-1, self.config.horizon, len(QUANTILES))


def pinball(predicted, actual):
    errors = actual.unsqueeze(-1) - predicted
    levels = torch.tensor(QUANTILES, device=predicted.device)
    loss = torch.maximum(levels * errors, (levels - 1) * errors).mean()
    return loss + 0.1 * F.smooth_l1_loss(predicted[..., 1], actual, reduction="mean")


def make_loaders(windows: Windows, config: Config):
    generator = torch.Generator().manual_seed(config.seed)
    training, validation = random_split(windows, [0.9, 0.1], generator=generator)
    recency = [1.0 + windows.starts[item][1] / 365 for item in training.indices]
    sampler = WeightedRandomSampler(recency, num_samples=len(training), replacement=True)
    return (
        DataLoader(training, batch_size=config.batch_size, sampler=sampler, drop_last=True),
        DataLoader(validation, batch_size=4 * config.batch_size, shuffle=False),
    )


def train_epoch(model, loader, optimizer, scheduler, device):
    model.train()
    losses = []
    for batch in loader:
        shop, history, actual = (part.to(device) for part in batch)
        optimizer.zero_grad(set_to_none=True)
        with torch.autocast(device.type, dtype=torch.bfloat16, enabled=device.type == "cuda"):
            loss = pinball(model(shop, history), actual)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), max_norm=1.0)
        optimizer.step()
        scheduler.step()
        losses.append(loss.item())
    return float(np.mean(losses))


@torch.no_grad()
def evaluate(model, loader, device):
    model.eval()
    frames = []
    for shop, history, actual in loader:
        predicted = torch.expm1(model(shop.to(device), history.to(device))).cpu()
        low, middle, high = predicted.unbind(-1)
        sold = torch.expm1(actual)
        columns = {
            "shop": shop.numpy(),
            "error": (middle - sold).abs().mean(dim=1).numpy(),
            "covered": ((low <= sold) & (sold <= high)).float().mean(dim=1).numpy(),
        }
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def fit(model: Forecaster, loaders, config: Config, output: Path):
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model.to(device)
    training, validation = loaders
    optimizer = torch.optim.AdamW(
        model.parameters(), lr=config.learning_rate, weight_decay=config.weight_decay
    )
    scheduler = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, config.learning_rate, epochs=config.epochs, steps_per_epoch=len(training)
    )
    history, best, waited = [], math.inf, 0
    for epoch in range(config.epochs):
        loss = train_epoch(model, training, optimizer, scheduler, device)
        error = evaluate(model, validation, device)["error"].mean()
        history.append({"epoch": epoch, "loss": loss, "error": error})
        log.info("epoch %d: loss %.4f, error %.2f", epoch, loss, error)
        if error < best:
            best, waited = error, 0
            torch.save(model.state_dict(), output / "best.pt")
        elif (waited := waited + 1) >= config.patience:
            break
    model.load_state_dict(torch.load(output / "best.pt", map_location=device, weights_only=True))
    return pd.DataFrame.from_records(history, index="epoch"), evaluate(model, validation, device)


def write_report(history: pd.DataFrame, scores: pd.DataFrame, config: Config, output: Path):
    by_shop = scores.groupby("shop").agg(error=("error", "mean"), covered=("covered", "mean"))
    by_shop["grade"] = pd.cut(by_shop["covered"], [0, 0.7, 0.9, 1], labels=["low", "good", "wide"])
    by_shop.nlargest(20, "error").to_csv(output / "worst.csv", float_format="%.3f")
    history.ewm(span=3).mean().to_json(output / "history.json", orient="records", lines=True)
    summary = {
        "config": asdict(config),
        "error": float(np.percentile(by_shop["error"], 50)),
        "grades": by_shop["grade"].value_counts(normalize=True).round(2).to_dict(),
    }
    (output / "summary.json").write_text(json.dumps(summary, indent=2), encoding="utf-8")


def export(model: Forecaster, output: Path):
    packed = {}
    for name, weights in model.cpu().state_dict().items():
        if weights.dim() == 2:
            scale = weights.abs().max().item() / 127
            packed[name] = torch.quantize_per_tensor(weights.float(), scale, 0, torch.qint8)
        else:
            packed[name] = weights.half()
    torch.save(packed, output / "small.pt")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, default=Path("runs"))
    parser.add_argument("--epochs", type=int, default=Config.epochs)
    parser.add_argument("--export", action="store_true")
    return parser.parse_args()


def main():
    args = parse_arguments()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    config = Config(epochs=args.epochs)
    seed_everything(config.seed)
    args.output.mkdir(parents=True, exist_ok=True)
    table = add_features(fill_calendar(read_tables(args.data)))
    windows = Windows(table, config)
    model = Forecaster(config, table["shop"].nunique())
    log.info("%d parameters", sum(each.numel() for each in model.parameters()))
    history, scores = fit(model, make_loaders(windows, config), config, args.output)
    write_report(history, scores, config, args.output)
    if args.export:
        export(model, args.output)


if __name__ == "__main__":
    main()
