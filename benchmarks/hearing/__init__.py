"""Who spoke when: error, delay and cost. docs/hearing.md says which sets are held out."""
