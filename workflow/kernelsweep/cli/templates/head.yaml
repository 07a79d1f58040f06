# yaml-language-server: $schema=config.schema.json
# Run this with `kernelsweep run`. `kernelsweep plan` says first what that would do.
# A list is a sweep, and every combination runs. Paths are relative to this file.

seed: 0
results: results

datasets:
  mine:
    DATASET
    # For a file, these keys give its columns their roles:
    #   x: [temperature, rain]   by default, every column that has no other role
    #   y: [yield]               needed for `kind: dependence`
    #   id: plot                 names each row
    #   label: variety           colours the embedding
    #   groups: field            repeated measures: the relation within each group
    #   given: [soil]            confounders: the relation that they leave unexplained

analyses:
