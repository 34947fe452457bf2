site_name: patrec
site_description: Pattern recognition for sensor and instrument data
site_dir: build/manual
use_directory_urls: false  # so that it opens from a folder, without a server
hooks: [manual/hooks.py]
strict: true
extra_css: [manual.css]
validation:
  omitted_files: warn
  anchors: warn

theme:
  name: material
  font: false  # the pages fetch nothing
  features: [content.code.copy, navigation.sections, navigation.tabs]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            extensions: [manual/doctests.py]
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            merge_init_into_class: true
            inherited_members: true
            filters: ["!^_"]

nav:
  - Start:
      - index.md
      - engineers.md
      - students.md
      - scikit-learn.md
      - choosing.md
      - glossary.md
  - The job:
      - Read:
          - files.md
          - formats.md
          - recordings.md
          - audit.md
      - Train:
          - recognizer.md
          - decisions.md
          - nose.md
          - amounts.md
          - selection.md
          - scores.md
          - drift.md
      - Look:
          - reports.md
          - plots.md
      - Deploy:
          - watch.md
          - serve.md
          - export.md
      - Scale:
          - large-data.md
          - dask.md
  - Methods:
      - Preprocessing and features:
          - signals.md
          - pattern-map.md
      - Clustering:
          - clustering.md
          - cmeans.md
          - hierarchies.md
      - Classifiers:
          - discriminants.md
          - estimators.md
          - densities.md
          - fuzzy.md
          - covers.md
      - Neural networks:
          - networks.md
          - maps.md
          - memories.md
      - Symbolic recognition:
          - rough-sets.md
          - rules.md
          - grammars.md
          - strings.md
      - Applications:
          - demos.md
          - simulator.md
          - banknotes.md
  - Reference:
      - reference/commands.md
      - Python:
          - reference/patrec.md
          - reference/bulk.md
          - reference/classify.md
          - reference/cluster.md
          - reference/decide.md
          - reference/demos.md
          - reference/density.md
          - reference/evaluate.md
          - reference/export.md
          - reference/features.md
          - reference/neural.md
          - reference/recognizer.md
          - reference/report.md
          - reference/plots.md
          - reference/serve.md
          - reference/signals.md
          - reference/stats.md
          - reference/symbolic.md
      - model-file.md
  - Inside:
      - method.md
      - architecture.md
      - benchmarks.md
