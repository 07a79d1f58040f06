# The false positives, the power and the coverage that docs/inference.md reports.
kernelsweep:
  datasets:
    independent:
      generator: designs.py:independent
      parameters:
        design: ["normal, 20 rows", "normal, 1,000 rows", "Cauchy, 60 × 2", "wide, 40 × 500", "binary, 60 rows"]
      seed: &many {from: 1, to: 1000, steps: 1000}
      batch: seed
    ordered:
      generator: designs.py:ordered
      parameters:
        design: [AR(0.5), AR(0.9), AR(0.98) under noise, sorted by visit, sorted by subject, a step each,
                 a faint trend, random walks, drift]
      seed: *many
      batch: seed
    drifting:
      generator: designs.py:ordered
      parameters: {design: drift}
      seed: *many
      batch: seed
    grouped:
      generator: designs.py:grouped
      parameters:
        design: [a level each, AR(0.8) within, a slope each, between, related]
        subjects: [5, 20]
      seed: *many
      batch: seed
    confounded:
      generator: designs.py:confounded
      parameters: {family: &families [linear, curved, tangled, spread], columns: [1, 3, 6], effect: 0}
      seed: *many
      batch: seed
    still_related:
      generator: designs.py:confounded
      parameters: {family: *families, columns: [1, 3, 6], effect: 1}
      seed: &fewer {from: 1, to: 200, steps: 200}
      batch: seed
    shapes:
      generator: shapes.py:draw
      parameters:
        shape: [linear, exponential, cubic, joint_normal, step, quadratic, w_shaped, spiral,
                uncorrelated_bernoulli, logarithmic, fourth_root, sin_four_pi, sin_sixteen_pi, square,
                two_parabolas, circle, ellipse, diamond, multiplicative_noise]
        samples: [50, 100]
        columns: [1, 5]
      seed: *fewer
      batch: [seed, shape]
    samples:
      generator: designs.py:related
      parameters: {strength: [0, 0.2, 0.4, 1.2, 4], columns: [1, 20], samples: [50, 300]}
      seed: *many
      batch: seed
    population:
      generator: designs.py:related
      parameters: {strength: [0, 0.2, 0.4, 1.2, 4], columns: [1, 20], samples: 20000}
      seed: [0, 1001, 1002, 1003]
      batch: seed

  analyses:
    independent: &tested
      kind: dependence
      data: independent
      standardize: false  # As in Python.
      measure: cka_unbiased
      permutations: 199
      summary: {over: seed}
    ordered: {<<: *tested, data: ordered}
    differences: {<<: *tested, data: drifting, difference: true}
    grouped: {<<: *tested, data: grouped}
    given: {<<: *tested, data: [confounded, still_related]}
    pooled: {<<: *tested, data: shapes, summary: {over: [seed, shape]}}
    median: {<<: *tested, data: shapes, summary: {over: [seed, shape]}, bandwidth: median}
    intervals: {<<: *tested, data: samples, permutations: 0, interval: true}
    truth: {<<: *tested, data: population, permutations: 0}
