# Takes messages from other channels, and notes who asked about whom.
source:
  channel:
steps:
  - build:
      json: {via: '${meta.from}', asker: '${MSH-3}', patient: '${QPD-3.2}'}
destinations:
  log:
    file:
      path: out/audit.jsonl
      exists: append
