# Every study is composed from here. The options of these groups are in shiftod/configs, and in --config-dir.
defaults:
  - dataset: null
  - detector: null
  - experiment: null
  - _self_
  # Hydra's own settings are for its runner, and loading them would be much of each composition's time.
  - override hydra/help: null
  - override hydra/hydra_help: null
  - override hydra/hydra_logging: null
  - override hydra/job_logging: null
  - override hydra/launcher: null
  - override hydra/output: null
