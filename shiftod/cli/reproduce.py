"""Reproduce the papers' tables and figures, or with no name run a short study that needs no download.

names: table3 to table11, ecoli, fig2, fig3, fig5 to fig14, all (both papers), leaderboard

examples:
  shiftod reproduce
  shiftod reproduce table4 table9 table10 table11 --out DIR
  shiftod reproduce table4 dataset=pima,stamps detector=mod,knn 'k=range(2,31)'
"""

import argparse

from shiftod.cli import report
from shiftod.cli.studies import add_study_options, setup_of, show_config, show_finished, show_plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="NAME|KEY=VALUE", help="experiments, and Hydra overrides for them")
    add_study_options(parser)


def run(args: argparse.Namespace) -> int:
    from shiftod.cli.terminal import say
    from shiftod.experiments.api import compose_experiments, make_plan, run_experiments
    from shiftod.experiments.config.overrides import parse_overrides

    overrides = [word for word in args.words if "=" in word or word.startswith("~")]
    names = [word for word in args.words if word not in overrides]
    with setup_of(args).active() as setup:
        studies = compose_experiments(names, parse_overrides(overrides), setup)
        if args.cfg:
            show_config([part for parts in studies for part in parts], args.resolve)
            return 0
        plans = [make_plan(parts, setup) for parts in studies]
        if args.dry_run:
            for plan in plans:
                show_plan(plan)
            return 0
        failures = [show_finished(done) for done in run_experiments(plans, setup)]
    if args.report or "all" in names:
        report.write(args.out)
    if not names:
        say()
        say("For the paper's own tables, run: shiftod reproduce table4 table9 table10 table11")
    return int(any(failures))
