# Settings for the whole engine. docs/reference/options.md lists them.
data: data
databases:
  warehouse: sqlite:warehouse.db
