- id: spoor-check
  name: spoor check
  description: Checks that each path:line in the documents still holds.
  entry: spoor check
  language: golang
  types: [markdown]
  require_serial: true
