- id: forewarn
  name: forewarn
  description: Find calls that will raise, from your dependencies' own guards
  entry: forewarn check --force-exclude
  language: python
  files: \.(py|ipynb|rs)$
  require_serial: true
  # The output of a hook that passes is otherwise hidden, and warnings do not fail it.
  verbose: true
