site_name: evopanel
site_description: Find the few tests or biomarkers that predict a diagnosis once age and sex are accounted for
site_dir: target/manual
strict: true
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: material
  # The system's fonts, so that a page loads nothing from another host.
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

nav:
  - Start:
      - Overview: index.md
      - install.md
      - tutorial.md
      - data.md
      - roles.md
      - results.md
      - glossary.md
  - Analyses:
      - panel.md
      - survival.md
      - clinic.md
      - replication.md
      - adjustment.md
      - opls.md
  - Guides:
      - commands.md
      - reports.md
      - privacy.md
      - model.md
      - sklearn.md
      - clusters.md
  - Reference:
      - search.md
      - risks.md
      - methods.md
      - papers.md
      - api.md
      - measurements.md
      - development.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options:
              warn_missing_types: false
            extensions: [docs/docstrings.py]
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
