repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff and mypy, at the versions that CI uses
        entry: make lint
        language: system
        pass_filenames: false
        types: [python]
