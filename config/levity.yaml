# Settings for the whole engine. docs/reference/options.md lists them.
data: data
