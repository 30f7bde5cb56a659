name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm  # .ci/run expects Debian, as root
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
