# `make docs` builds the manual into site/. Any broken link or anchor fails it.
site_name: uno-env
docs_dir: build/manual
use_directory_urls: false
theme:
  font: false
  features: [navigation.sections, search.highlight, content.code.copy]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }
plugins:
  - search
nav:
  - Start here:
      - README.md
      - docs/research.md
      - docs/configurations.md
  - Guides:
      - docs/environments.md
      - docs/libraries.md
      - docs/jax.md
      - docs/agents.md
      - docs/training.md
      - docs/networks.md
      - docs/memory.md
      - docs/search.md
      - docs/measuring.md
      - docs/benchmark.md
      - docs/exploitability.md
      - docs/solving.md
      - docs/adaptation.md
      - docs/language-models.md
      - docs/datasets.md
      - docs/watching.md
      - docs/web-table.md
  - Reference:
      - docs/rules.md
      - docs/observations.md
      - docs/game.md
      - docs/settings.md
      - docs/formats.md
      - docs/api.md
      - docs/glossary.md
      - CHANGELOG.md
      - CONTRIBUTING.md
      - docs/layers.md
      - docs/adding-a-card.md
  - Results:
      - experiments/leaderboard.md
      - docs/model-card.md
      - docs/performance.md
      - docs/experiments.md
