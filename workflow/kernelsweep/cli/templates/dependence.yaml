  test:  # Is X related to Y? With no bandwidth named, one p-value pools many.
    kind: dependence
    data: mine
    measure: cka_unbiased
    permutations: 999
    interval: true
    # difference: true  # Both sides trend.
    # approximation: nystrom  # For very many rows.

  dependence:  # Does the score hang on the bandwidth?
    kind: dependence
    data: mine
    measure: [cka_unbiased, cka, hsic]
    bandwidth: [scott, silverman, median, mean]
    # approximation: nystrom  # For very many rows.
    figures:
      joint: {plot: jointplot}
      scores: {plot: heatmap, rows: bandwidth, panels: measure}
