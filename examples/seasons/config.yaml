# How much power does a kernel gain by knowing the length of the cycle?
kernelsweep:
  datasets:
    readings:
      generator: seasons.py:draw
      parameters:
        amplitude: [0, 0.25, 0.5, 0.75, 1, 1.5]
        samples: 100
      seed: {from: 1, to: 200, steps: 200}

  analyses:
    power:
      kind: dependence
      data: readings
      standardize: false  # The period is in years.
      kernel:
        - rbf
        - {name: matern, smoothness: 0.5}
        - distance
        - {function: seasons.py:periodic, parameters: {period: 1}}
      kernel_y: rbf
      bandwidth: median  # Named, so that each test is of one kernel and pools none.
      measure: cka_unbiased
      permutations: 199
      batch: [amplitude, kernel]
      summary: {over: seed, where: {amplitude: [0, 0.5, 1]}}
      figures:
        power: {plot: curves, x: amplitude, y: rejected, hue: kernel, over: seed}
        score: {plot: curves, x: amplitude, hue: kernel, over: seed}
        calibration: {plot: seasons.py:calibration, where: {amplitude: 0}}
