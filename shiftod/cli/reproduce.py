"""Reproduce the papers' tables, or with no name run a short study that needs no download.

examples:
  shiftod reproduce
  shiftod reproduce table4 table9 table10 table11 --out DIR
  shiftod reproduce table4 dataset=pima,stamps detector=mod,knn 'k=range(2,31)'
"""

import argparse

from shiftod.cli.studies import add_study_options, show_study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="NAME|KEY=VALUE", help="experiments, and Hydra overrides for them")
    add_study_options(parser)


def run(args: argparse.Namespace) -> int:
    from shiftod.cli.terminal import say
    from shiftod.experiments.reproduction import reproduce_each
    from shiftod.experiments.study import parse_overrides

    overrides = [word for word in args.words if "=" in word or word.startswith("~")]
    names = [word for word in args.words if word not in overrides]
    failed = False
    for done in reproduce_each(names or ["quick"], parse_overrides(overrides), args.out, args.config_dir, args.jobs):
        show_study(done.study.title, done.lines, done.results)
        say(f"Saved {', '.join(map(str, done.files))}")
        failed |= bool((done.results["status"] == "failed").any())
    if not names:
        say()
        say("For the paper's own tables, run: shiftod reproduce table4 table9 table10 table11")
    return int(failed)
