- id: aog-lint
  name: aog lint
  description: Check And-Or grammars.
  entry: aog lint
  language: python
  files: (?i)\.aog$
  require_serial: true
  verbose: true  # Or else warnings would not be shown.
- id: aog-fmt
  name: aog fmt
  description: Format And-Or grammars.
  entry: aog fmt
  language: python
  files: (?i)\.aog$
