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
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            heading_level: 3
            members_order: source
            filters: ["!^_"]
            docstring_options: { warn_unknown_params: false }
nav:
  - README.md
  - docs/research.md
  - The game:
      - docs/rules.md
      - docs/observations.md
      - docs/game.md
      - docs/watching.md
      - docs/web-table.md
  - Learning:
      - docs/environments.md
      - docs/memory.md
      - docs/datasets.md
      - docs/libraries.md
      - docs/jax.md
      - docs/training.md
      - docs/networks.md
      - docs/agents.md
      - docs/model-card.md
  - Measuring:
      - docs/benchmark.md
      - experiments/leaderboard.md
      - docs/adaptation.md
      - docs/solving.md
      - docs/language-models.md
      - docs/experiments.md
      - docs/performance.md
  - Reference:
      - docs/api.md
      - docs/glossary.md
      - CHANGELOG.md
  - Developing:
      - CONTRIBUTING.md
      - docs/layers.md
      - docs/adding-a-card.md
