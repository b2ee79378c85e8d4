"""`forewarn raises`: what a function can raise, and when."""

from __future__ import annotations

import argparse
import sys

from forewarn.cli.common import add_project_arguments, choose_style, open_workspace
from forewarn.render.json import dump_json, serialize_call_report
from forewarn.render.text import format_call_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "symbol", metavar="SYMBOL", help="such as torch.nn.Conv2d or candle_core::Tensor::reshape"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_project_arguments(parser)


def execute_command(args: argparse.Namespace) -> int:
    report = open_workspace(args).analyze_symbol(args.symbol)
    if args.format == "json":
        sys.stdout.write(dump_json(serialize_call_report(report)))
    else:
        sys.stdout.write(format_call_report(report, choose_style(sys.stdout)))
    return 0
