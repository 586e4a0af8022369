# `make docs` gathers the pages in docs_dir, and then builds this.
site_name: mapgym
site_description: Gymnasium environments for MAP inference
docs_dir: build/site-source
site_dir: site
use_directory_urls: false # so that the site also opens from disk

theme:
  name: material
  font: false # no requests to other hosts
  features: [content.code.copy, navigation.sections, navigation.footer]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - tables
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # as GitHub's anchors

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_source: false
            show_bases: false
            separate_signature: true
            merge_init_into_class: true
            members_order: source
            docstring_section_style: list
            docstring_options: { warnings: false }
            filters: ["!^_"]

nav:
  - Home: README.md
  - Getting started: docs/start/getting-started.md
  - Environments:
      - Gallery: docs/environments/gallery.md
      - docs/environments/interface.md
      - docs/environments/graph-alignment.md
      - docs/environments/alignment.md
      - docs/environments/coreference.md
      - docs/environments/roles-and-relations.md
      - docs/environments/clique-partitioning.md
      - docs/environments/max-cut.md
      - docs/environments/factor-graphs.md
  - Agents:
      - docs/agents/built-in.md
      - docs/agents/your-own.md
      - examples/README.md
  - Leaderboard:
      - docs/leaderboard/comparing.md
      - docs/leaderboard/stored-results.md
      - docs/leaderboard/publishing.md
      - Standings, offline: docs/leaderboard/standings.md
      - Standings, public data: docs/leaderboard/standings-public.md
      - docs/leaderboard/results.md
  - Tools for your files:
      - docs/tools/solve.md
      - docs/tools/model-files.md
      - docs/tools/align.md
      - docs/tools/align-entities.md
      - docs/tools/dedupe.md
      - docs/tools/label.md
  - Reference: reference.md
  - Development:
      - docs/development/architecture.md
      - docs/development/contributing.md
      - tests/release/README.md
      - CHANGELOG.md
